package io.deltaj.storage;

import io.deltaj.common.Internal;

import java.io.IOException;
import java.io.OutputStream;

/**
 * A file being written. It is durable once {@link #finish} has returned. Closing it before that
 * discards it, so a failure inside try-with-resources leaves no half file.
 */
@Internal
public abstract class OutputFile extends OutputStream {

    public abstract Location location();

    /** Returns the number of bytes written so far. */
    public abstract long position();

    /** Makes the file durable and visible, and releases it. */
    public abstract FileStatus finish() throws IOException;

    /** Discards the file unless it was finished. */
    @Override
    public abstract void close() throws IOException;

    /** Adds this file's name to an error of the operating system, such as a full disk. */
    protected final IOException named(IOException error) {
        return named(location(), error);
    }

    static IOException named(Object file, IOException error) {
        // Callers tell an interrupt or a taken name by the exception's subclass, so only a plain
        // IOException is wrapped.
        return error.getClass() != IOException.class
                ? error
                : new IOException(
                        "Cannot write %s: %s. Check that its disk has room."
                                .formatted(file, error.getMessage()),
                        error);
    }
}
