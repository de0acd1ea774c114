package io.deltaj.flink.sync.mirror;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.UUID;

/**
 * One temporary file with the {@link RecentRows} of all of a subtask's tables, in which new bytes
 * overwrite the oldest. An address counts all bytes that were ever written. It is thread-safe.
 */
final class RowRing implements Closeable {
    static final long NOWHERE = -1;

    private static final Logger LOG = LoggerFactory.getLogger(RowRing.class);

    /** The JDK copies each call's bytes to a direct buffer, which it keeps for the thread. */
    private static final int MAX_BYTES_PER_CALL = 64 << 10;

    private final Path directory;
    private final long capacity;
    private final PriorityQueue<Long> pins = new PriorityQueue<>();
    private @Nullable FileChannel file;
    private long end;
    private boolean warned;

    /** Creates its file at the first row. */
    RowRing(Path directory, long capacity) {
        this.directory = directory;
        this.capacity = capacity;
    }

    /** Returns the address, or {@link #NOWHERE}. Most jobs never need the bytes, so none fails. */
    synchronized long append(byte[] bytes, int length) {
        long rest = capacity - end % capacity;
        long address = length <= rest ? end : end + rest;
        if (length > capacity || (!pins.isEmpty() && address + length > pins.peek() + capacity)) {
            return NOWHERE;
        }
        end = address + length;
        try {
            if (file == null) {
                Path path =
                        Files.createDirectories(directory)
                                .resolve("deltaj-recent-" + UUID.randomUUID());
                file = FileChannel.open(path, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
            }
            for (int done = 0; done < length; ) {
                done += file.write(slice(bytes, done, length), address % capacity + done);
            }
            return address;
        } catch (IOException e) {
            if (!warned) {
                warned = true;
                LOG.warn("Cannot keep recent rows in {} for late truncates.", directory, e);
            }
            return NOWHERE;
        }
    }

    /** Keeps the bytes from an address on until {@link #unpin}. Returns false if they are gone. */
    synchronized boolean pin(long address) {
        return address != NOWHERE && end <= address + capacity && pins.add(address);
    }

    synchronized void unpin(long address) {
        pins.remove(address);
    }

    /** Reads pinned bytes of one append. */
    synchronized byte[] read(long address, int length) throws IOException {
        FileChannel open = Objects.requireNonNull(file);
        byte[] bytes = new byte[length];
        for (int done = 0; done < length; ) {
            int count = open.read(slice(bytes, done, length), address % capacity + done);
            if (count < 0) {
                throw new EOFException(
                        "A temporary file of rows in " + directory + " was cut short.");
            }
            done += count;
        }
        return bytes;
    }

    private static ByteBuffer slice(byte[] bytes, int from, int to) {
        return ByteBuffer.wrap(bytes, from, Math.min(to - from, MAX_BYTES_PER_CALL));
    }

    @Override
    public synchronized void close() throws IOException {
        if (file != null) {
            file.close();
        }
    }
}
