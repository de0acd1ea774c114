package io.deltaj.parquet.read;

import io.deltaj.parquet.read.file.CheckedFooter;
import io.deltaj.parquet.read.page.ColumnReader;
import io.deltaj.parquet.read.page.PhysicalType;

import org.apache.parquet.format.ColumnMetaData;

import java.io.IOException;
import java.util.List;

/**
 * Chooses the number of rows for each batch of a row group, by their decoded size. The footer's
 * sizes are not enough: with dictionary, prefix or run-length encoding a small page can decode to
 * gigabytes, and a few rows can hold most of a row group.
 */
final class BatchSizer {
    private static final int TARGET_BYTES = 4 << 20;

    /** Rows that are known to fit in this many bytes are not measured one by one. */
    private static final int MAX_BYTES = 4 * TARGET_BYTES;

    private final List<ColumnReader> varying;
    private final int maxRows;

    BatchSizer(List<ColumnReader> columns, CheckedFooter.Group group, int batchRows) {
        double bytes = 1;
        for (ColumnReader column : columns) {
            ColumnMetaData chunk = group.chunk(column.leaf().column());
            int width = Math.max(Long.BYTES, PhysicalType.of(column.leaf().element()).width());
            bytes +=
                    Math.max(
                            (double) chunk.total_uncompressed_size,
                            (double) chunk.num_values * width);
        }
        this.varying = columns.stream().filter(ColumnReader::variesInSize).toList();
        this.maxRows =
                (int) Math.max(1, Math.min(batchRows, TARGET_BYTES / bytes * group.rowCount()));
    }

    /**
     * Returns the size of the next batch, at least one row. A batch never crosses the end of a page
     * of strings or lists, because the next page has not been measured yet.
     */
    int nextRows(long rowsLeft) throws IOException {
        int rows = (int) Math.min(maxRows, rowsLeft);
        for (ColumnReader column : varying) {
            rows = Math.min(rows, column.measurableRecords());
        }
        double bound = 0;
        for (ColumnReader column : varying) {
            bound += (double) column.sizeBound(rows);
        }
        return bound <= MAX_BYTES ? rows : measuredRows(rows);
    }

    private int measuredRows(int candidates) {
        long[] sizes = new long[candidates];
        int rows = candidates;
        for (int i = 0; i < varying.size() && rows > 1; i++) {
            rows = varying.get(i).measure(sizes, rows, TARGET_BYTES);
        }
        int fitting = 0;
        for (long bytes = 0; fitting < rows && bytes + sizes[fitting] <= TARGET_BYTES; ) {
            bytes += sizes[fitting++];
        }
        return Math.max(1, fitting);
    }
}
