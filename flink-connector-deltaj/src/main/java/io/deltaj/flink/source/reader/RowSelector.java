package io.deltaj.flink.source.reader;

import io.deltaj.flink.source.reader.SliceBatchReader.Batch;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.function.IntPredicate;

/** Decides which rows of a batch are emitted. */
record RowSelector(@Nullable RowCondition condition, UnchangedRows unchanged) {
    /** Returns the rows' positions in the batch, or null for all. */
    @SuppressWarnings("ReferenceEquality")
    int @Nullable [] select(Batch batch) {
        if (condition == null
                && unchanged == UnchangedRows.NONE
                && !batch.planned().slice().isChangeFile()) {
            return null;
        }
        IntPredicate isUnchanged = unchanged.in(batch);
        int[] selected = new int[batch.rows().size()];
        int count = 0;
        for (int row = 0; row < selected.length; row++) {
            if (batch.isOfThisPass(row)
                    && !isUnchanged.test(row)
                    && (condition == null || condition.test(batch.rows().row(row)))) {
                selected[count++] = row;
            }
        }
        return Arrays.copyOf(selected, count);
    }
}
