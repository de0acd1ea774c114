package io.deltaj.flink.source.reader;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;

/** Reads one slice of a split. */
interface ChunkReader extends Closeable {
    /** Returns the next chunk, which may have no rows, or null at the end. */
    @Nullable OutputChunk next() throws IOException;
}
