package io.deltaj.log.files;

import java.io.Closeable;
import java.io.IOException;

/** Walks the lines of a file as slices of a buffer, which the next step may overwrite. */
abstract class LineReader implements Closeable {
    byte[] buffer = new byte[0];
    int lineStart;

    /** Exclusive, and before the line break. */
    int lineEnd;

    /** False for a last line without a line break, which is how a cut file ends. */
    boolean terminated;

    /** Moves to another line, or returns false. */
    abstract boolean advance() throws IOException;

    /** Returns where the current line is, for an error message. */
    abstract String position();
}
