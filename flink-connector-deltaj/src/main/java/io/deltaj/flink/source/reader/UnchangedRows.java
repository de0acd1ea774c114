package io.deltaj.flink.source.reader;

import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.source.reader.SliceBatchReader.Batch;
import io.deltaj.flink.source.split.PlannedSlice;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.storage.Storage;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;

/**
 * The rows that a commit both retracts and adds, as rewriting a file does to all that it keeps. Of
 * several equal rows, the first ones on each side cancel out, so every run finds the same rows.
 */
final class UnchangedRows {
    static final UnchangedRows NONE = new UnchangedRows();

    private static final byte[] NO_BYTES = {};

    // Rows are numbered through all slices, and each slice begins where the one before it ended.
    private final Map<Pass, Long> firstNumbers = new HashMap<>();
    private final DeletionVector unchanged = new DeletionVector();

    private record Pass(String path, boolean retracts) {
        static Pass of(Batch batch) {
            return new Pass(batch.planned().slice().path(), batch.retracts());
        }
    }

    /** The retractions of one value. Those before {@link #next} have met an equal addition. */
    private static final class Retractions {
        private final DeletionVector numbers = new DeletionVector();
        private long next;
    }

    private UnchangedRows() {}

    /** Compares the rows of some slices, of which all that retract come first. */
    static UnchangedRows find(
            Storage storage, ReadPlan wholeRows, List<PlannedSlice> slices, WriterResources memory)
            throws IOException {
        UnchangedRows found = new UnchangedRows();
        boolean partitioned = wholeRows.metadata().columns().isPartitioned();
        List<PlannedSlice> readable =
                slices.stream()
                        .filter(s -> !partitioned || s.slice().file().partitionValues() != null)
                        .toList();
        try (HashGrouper sorter = new HashGrouper(wholeRows.producedType(), memory);
                SliceBatchReader batches = new SliceBatchReader(storage, wholeRows, readable)) {
            found.cancel(sorter, found.number(batches, sorter));
        }
        return found;
    }

    /** Adds all rows to the sorter, and returns the number at which the additions begin. */
    private long number(SliceBatchReader batches, HashGrouper sorter) throws IOException {
        long end = 0;
        long endOfRetractions = 0;
        for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
            if (!batch.retracts() && endOfRetractions == 0) {
                break;
            }
            long ifNew = end;
            long first = firstNumbers.computeIfAbsent(Pass.of(batch), pass -> ifNew);
            for (int row = 0; row < batch.rows().size(); row++) {
                if (batch.isOfThisPass(row)) {
                    long number = first + batch.rows().rowIndex(row);
                    sorter.add(batch.rows().row(row), number, NO_BYTES);
                    endOfRetractions = batch.retracts() ? number + 1 : endOfRetractions;
                }
            }
            end = first + batch.rows().rowIndex(batch.rows().size() - 1) + 1;
        }
        return endOfRetractions;
    }

    private void cancel(HashGrouper sorter, long endOfRetractions) throws IOException {
        Map<Long, Retractions> ofHash = new HashMap<>();
        long hash = -1;
        for (HashGrouper.Entry row = sorter.next(); row != null; row = sorter.next()) {
            if (row.hash() != hash) {
                hash = row.hash();
                ofHash.clear();
            }
            if (row.number() < endOfRetractions) {
                ofHash.computeIfAbsent(row.rest(), rest -> new Retractions())
                        .numbers
                        .add(row.number());
                continue;
            }
            Retractions equal = ofHash.get(row.rest());
            long twin = equal == null ? -1 : equal.numbers.next(equal.next);
            if (equal != null && twin >= 0) {
                equal.next = twin + 1;
                unchanged.add(twin);
                unchanged.add(row.number());
            }
        }
    }

    /** Tells for each row of a batch whether it is unchanged. */
    IntPredicate in(Batch batch) {
        Long first = firstNumbers.get(Pass.of(batch));
        return row -> first != null && unchanged.contains(first + batch.rows().rowIndex(row));
    }
}
