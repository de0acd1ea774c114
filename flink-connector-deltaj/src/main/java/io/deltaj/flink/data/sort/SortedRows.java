package io.deltaj.flink.data.sort;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;

/** Rows in ascending order of their keys, compared as unsigned. */
@Internal
public interface SortedRows extends Closeable {

    /** Returns at least one row, valid until the next call, or null at the end. */
    @Nullable KeyedBatch next() throws IOException;
}
