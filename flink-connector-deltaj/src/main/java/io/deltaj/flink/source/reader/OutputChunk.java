package io.deltaj.flink.source.reader;

import io.deltaj.flink.offset.FilePosition;

import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Some rows that are ready to be emitted. */
interface OutputChunk {
    int size();

    /** Returns a row. It begins with the fields that the source produces. */
    RowData row(int index);

    /** Returns where to resume once this many rows are emitted, or null if that has not moved. */
    @Nullable FilePosition positionAfter(int count);

    /** Whether the next row must leave with this one, before any checkpoint. */
    default boolean isTiedToNext(int index) {
        return false;
    }

    /** Whether these are rows of a changelog's version in which all retractions come first. */
    default boolean retractsFirst() {
        return false;
    }

    /** Follows the last rows of a commit, so that its end is known before the next is read. */
    record EndOfCommit() implements OutputChunk {
        @Override
        public int size() {
            return 0;
        }

        @Override
        public RowData row(int index) {
            throw new IndexOutOfBoundsException(index);
        }

        @Override
        public @Nullable FilePosition positionAfter(int count) {
            return null;
        }
    }
}
