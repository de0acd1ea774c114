package io.deltaj.flink.sync.mirror;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.deltaj.common.Internal;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.UUID;

/**
 * A temporary file of events, which is created at the first write. It is unlinked once it is open,
 * so even a killed process leaves nothing behind. One thread writes, and then many may read.
 */
@Internal
public final class ScratchFile implements Closeable {
    /** The JDK copies each call's bytes to a direct buffer, which it keeps for the thread. */
    private static final int MAX_BYTES_PER_CALL = 64 << 10;

    private final Path directory;
    private @Nullable FileChannel file;

    public ScratchFile(Path directory) {
        this.directory = directory;
    }

    public void write(long start, byte[] bytes, int length) throws IOException {
        try {
            if (file == null) {
                Path path =
                        Files.createDirectories(directory)
                                .resolve("deltaj-events-" + UUID.randomUUID());
                file = FileChannel.open(path, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
            }
            for (int done = 0; done < length; ) {
                done += file.write(slice(bytes, done, length), start + done);
            }
        } catch (IOException e) {
            throw new IOException(
                    "Cannot keep %s MB of events in %s. Give Flink's 'io.tmp.dirs' a local disk with more room."
                            .formatted((start + length) >> 20, directory),
                    e);
        }
    }

    public byte[] read(long start, int length) throws IOException {
        byte[] bytes = new byte[length];
        for (int done = 0; done < length; ) {
            int count = Objects.requireNonNull(file).read(slice(bytes, done, length), start + done);
            if (count < 0) {
                throw new EOFException(
                        "A temporary file of events in " + directory + " was cut short.");
            }
            done += count;
        }
        return bytes;
    }

    private static ByteBuffer slice(byte[] bytes, int from, int end) {
        return ByteBuffer.wrap(bytes, from, Math.min(end - from, MAX_BYTES_PER_CALL));
    }

    /** Deletes the file. The next write starts another. */
    @Override
    public void close() throws IOException {
        FileChannel dropped = file;
        file = null;
        if (dropped != null) {
            dropped.close();
        }
    }
}
