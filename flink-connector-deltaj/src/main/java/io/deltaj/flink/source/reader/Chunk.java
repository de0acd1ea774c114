package io.deltaj.flink.source.reader;

import io.deltaj.flink.data.read.RowBatch;

import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.util.BitSet;

/**
 * The rows of a batch that are to be emitted.
 *
 * @param slice the position of the batch's slice in its split
 * @param selected the positions of the rows in the batch, or null for all of them
 * @param deletes the positions of rows that are deletes whatever the batch says, or null for none
 */
@SuppressWarnings("ArrayRecordComponent")
record Chunk(int slice, RowBatch batch, int @Nullable [] selected, @Nullable BitSet deletes) {
    int size() {
        return selected == null ? batch.size() : selected.length;
    }

    int position(int index) {
        return selected == null ? index : selected[index];
    }

    RowKind kind(int position) {
        return deletes != null && deletes.get(position)
                ? RowKind.DELETE
                : batch.changeType(position).rowKind();
    }
}
