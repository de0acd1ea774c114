package io.deltaj.storage;

import io.deltaj.common.Internal;

import java.io.Closeable;
import java.io.IOException;

/** An open file, read by position. On an object store each read is one request. */
@Internal
public interface InputFile extends Closeable {

    Location location();

    long length() throws IOException;

    /** Reads exactly {@code length} bytes, or throws {@link java.io.EOFException}. */
    void readFully(long position, byte[] buffer, int offset, int length) throws IOException;
}
