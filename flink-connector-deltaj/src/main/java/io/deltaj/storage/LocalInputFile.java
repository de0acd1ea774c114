package io.deltaj.storage;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** A local file, read by position. */
final class LocalInputFile implements InputFile {
    /**
     * Caps each read, because the JDK allocates a direct buffer of the call's size and keeps it for
     * the life of the thread.
     */
    static final int MAX_TRANSFER = 256 * 1024;

    private final Location location;
    private final FileChannel channel;

    LocalInputFile(Location location) throws IOException {
        this.location = location;
        this.channel = FileChannel.open(LocalStorage.pathOf(location));
    }

    @Override
    public Location location() {
        return location;
    }

    @Override
    public long length() throws IOException {
        return channel.size();
    }

    @Override
    public void readFully(long position, byte[] buffer, int offset, int length) throws IOException {
        int done = 0;
        while (done < length) {
            int step = Math.min(length - done, MAX_TRANSFER);
            int read = channel.read(ByteBuffer.wrap(buffer, offset + done, step), position + done);
            if (read < 0) {
                throw new EOFException(location + " ends before byte " + (position + length));
            }
            done += read;
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
