package io.deltaj.parquet.write;

import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.vector.ColumnVector;

import org.apache.parquet.format.Encoding;
import org.jspecify.annotations.Nullable;

import java.io.IOException;

/** Encodes the values of one column chunk, a page at a time. */
interface ValueEncoder {

    /** Adds the values at these slots, none of which is absent. */
    void append(ColumnVector vector, Slots present);

    boolean isPageFull();

    /** Returns the range of the open page. Call it once, before {@link #drainTo}. */
    Bounds takeBounds();

    /** Writes the open page's values, forgets them, and returns their encoding. */
    Encoding drainTo(ByteSink page);

    /** Returns the dictionary, if any page refers to it. */
    @Nullable Dictionary usedDictionary();

    /** Returns about how many bytes the open page and the dictionary take before compression. */
    long encodedSize();

    long memorySize();

    /** Returns by how many bytes the codec would lower {@link #encodedSize}. */
    long savedByCompression(Workspace workspace) throws IOException;

    /** Frees the arrays of a page that has been drained. */
    void release();
}
