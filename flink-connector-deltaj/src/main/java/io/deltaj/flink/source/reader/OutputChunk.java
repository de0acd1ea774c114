package io.deltaj.flink.source.reader;

import io.deltaj.flink.offset.FilePosition;

import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Some rows that are ready to be emitted. */
interface OutputChunk {
    int size();

    /** Returns a row. Fields that only the filter needs may follow those that the source emits. */
    RowData row(int index);

    /** Returns where to resume once this many rows are emitted, or null if that has not moved. */
    @Nullable FilePosition positionAfter(int count);

    /**
     * Whether the next row must be emitted in the same poll as this one, with no checkpoint
     * between.
     */
    default boolean isTiedToNext(int index) {
        return false;
    }

    /** Whether the rows belong to a changelog version that emits all its retractions first. */
    default boolean retractsFirst() {
        return false;
    }

    /**
     * An empty chunk that marks the end of a commit, so that the reader need not wait for the next
     * commit's rows to see it.
     */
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
