package io.deltaj.log.files;

import java.io.Closeable;
import java.io.IOException;

/**
 * Iterates over the lines of a file as slices of a buffer, which {@link #advance} may overwrite.
 */
abstract class LineReader implements Closeable {
    byte[] buffer = new byte[0];
    int lineStart;

    /** Exclusive, and before the line break. */
    int lineEnd;

    /** False for a last line without a line break, which may mean that the file is truncated. */
    boolean terminated;

    /** Moves to the next line in reading order. Returns false if there is none. */
    abstract boolean advance() throws IOException;

    /** Returns where the current line is, for an error message. */
    abstract String position();
}
