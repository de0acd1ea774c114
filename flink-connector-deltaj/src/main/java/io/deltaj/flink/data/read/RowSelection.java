package io.deltaj.flink.data.read;

import org.jspecify.annotations.Nullable;

/**
 * The rows of a column batch that belong to a slice.
 *
 * @param positions ascending; null if all rows belong to the slice
 */
record RowSelection(long firstRowIndex, int size, int @Nullable [] positions) {
    int position(int index) {
        return positions == null ? index : positions[index];
    }
}
