package io.deltaj.flink.source.reader;

import io.deltaj.flink.data.read.RowBatch;

import org.jspecify.annotations.Nullable;

/**
 * The rows of a batch that are to be emitted.
 *
 * @param slice the position of the batch's slice in its split
 * @param selected the positions of the rows in the batch, or null for all of them
 */
@SuppressWarnings("ArrayRecordComponent")
record Chunk(int slice, RowBatch batch, int @Nullable [] selected) {
    int size() {
        return selected == null ? batch.size() : selected.length;
    }

    int position(int index) {
        return selected == null ? index : selected[index];
    }
}
