package io.deltaj.flink.sync.writer;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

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
import java.util.concurrent.atomic.AtomicLong;

/**
 * The heap and the one temporary file that all {@link EventQueue}s of a subtask use. The file is
 * unlinked once it is open, so even a killed process leaves nothing behind. One thread writes, and
 * then many may read.
 */
final class QueueSpace implements Closeable {
    /** The JDK copies each call's bytes to a direct buffer, which it keeps for the thread. */
    private static final int MAX_BYTES_PER_CALL = 64 << 10;

    private final Path directory;
    private final AtomicLong heapBytes = new AtomicLong();
    private @Nullable FileChannel file;
    private volatile long diskBytes;

    QueueSpace(Path directory) {
        this.directory = directory;
    }

    byte[] allocate(int size) {
        heapBytes.addAndGet(size);
        return new byte[size];
    }

    void release(int size) {
        heapBytes.addAndGet(-size);
    }

    /** Appends to the file, and returns where the bytes start in it. */
    long write(byte[] bytes, int length) throws IOException {
        long start = diskBytes;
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
        diskBytes = start + length;
        return start;
    }

    byte[] read(long start, int length) throws IOException {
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

    long heapBytes() {
        return heapBytes.get();
    }

    long diskBytes() {
        return diskBytes;
    }

    /** Deletes the file, which no queue may need any more. The space can be used again. */
    @Override
    public void close() throws IOException {
        FileChannel dropped = file;
        file = null;
        diskBytes = 0;
        if (dropped != null) {
            dropped.close();
        }
    }
}
