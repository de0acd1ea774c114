package io.deltaj.parquet.read;

import io.deltaj.common.Internal;

import java.time.ZoneId;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Which rows of a file to read, and how.
 *
 * @param matchById a requested field that has an id is found by it, and a file without any ids is
 *     refused. Other fields are found by name: exactly, or else in any letter case.
 * @param rangeStart with {@code rangeEnd} (exclusive), selects the row groups whose middle byte is
 *     in the range, so that ranges which tile a file read each row once
 * @param firstRow rows with a lower index in the file are skipped
 * @param wantedRows pages without any of them are skipped. A batch begins with a wanted row, and
 *     may hold other rows too.
 * @param rowGroupFilter false for a row group to skip
 * @param reuseBatches if true, a batch and its bytes are valid only until the next is read;
 *     otherwise for good
 * @param batchRows the most rows in a batch; it has fewer if they decode to more than a few MB
 * @param assumedZone the zone of timestamps in Spark's legacy calendar, if the file names none
 */
@Internal
public record ReadOptions(
        boolean matchById,
        long rangeStart,
        long rangeEnd,
        long firstRow,
        WantedRows wantedRows,
        Predicate<RowGroupStats> rowGroupFilter,
        boolean reuseBatches,
        int batchRows,
        Supplier<ZoneId> assumedZone) {

    /** Every row, by name, in batches that stay valid. */
    public static final ReadOptions DEFAULT =
            new ReadOptions(
                    false,
                    0,
                    Long.MAX_VALUE,
                    0,
                    WantedRows.ALL,
                    group -> true,
                    false,
                    2048,
                    ZoneId::systemDefault);

    public ReadOptions {
        if (batchRows < 1) {
            throw new IllegalArgumentException("A batch needs at least one row: " + batchRows);
        }
    }

    public ReadOptions withMatchById(boolean byId) {
        return new ReadOptions(
                byId,
                rangeStart,
                rangeEnd,
                firstRow,
                wantedRows,
                rowGroupFilter,
                reuseBatches,
                batchRows,
                assumedZone);
    }

    public ReadOptions withRange(long start, long end) {
        return new ReadOptions(
                matchById,
                start,
                end,
                firstRow,
                wantedRows,
                rowGroupFilter,
                reuseBatches,
                batchRows,
                assumedZone);
    }

    public ReadOptions withFirstRow(long row) {
        return new ReadOptions(
                matchById,
                rangeStart,
                rangeEnd,
                row,
                wantedRows,
                rowGroupFilter,
                reuseBatches,
                batchRows,
                assumedZone);
    }

    public ReadOptions withWantedRows(WantedRows rows) {
        return new ReadOptions(
                matchById,
                rangeStart,
                rangeEnd,
                firstRow,
                rows,
                rowGroupFilter,
                reuseBatches,
                batchRows,
                assumedZone);
    }

    public ReadOptions withRowGroupFilter(Predicate<RowGroupStats> filter) {
        return new ReadOptions(
                matchById,
                rangeStart,
                rangeEnd,
                firstRow,
                wantedRows,
                filter,
                reuseBatches,
                batchRows,
                assumedZone);
    }

    public ReadOptions withReuseBatches(boolean reuse) {
        return new ReadOptions(
                matchById,
                rangeStart,
                rangeEnd,
                firstRow,
                wantedRows,
                rowGroupFilter,
                reuse,
                batchRows,
                assumedZone);
    }

    public ReadOptions withBatchRows(int rows) {
        return new ReadOptions(
                matchById,
                rangeStart,
                rangeEnd,
                firstRow,
                wantedRows,
                rowGroupFilter,
                reuseBatches,
                rows,
                assumedZone);
    }

    public ReadOptions withAssumedZone(Supplier<ZoneId> zone) {
        return new ReadOptions(
                matchById,
                rangeStart,
                rangeEnd,
                firstRow,
                wantedRows,
                rowGroupFilter,
                reuseBatches,
                batchRows,
                zone);
    }
}
