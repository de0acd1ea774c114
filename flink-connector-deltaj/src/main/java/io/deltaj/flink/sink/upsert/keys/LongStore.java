package io.deltaj.flink.sink.upsert.keys;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/**
 * A fixed number of longs, zero at first: on the heap if they are few, otherwise in a mapped
 * temporary file. The mapping counts against neither the heap nor Flink's limit on direct memory.
 * The file is unlinked once it is open, so even a killed process leaves nothing behind.
 */
final class LongStore implements Closeable {
    private static final long MAX_HEAP_BYTES = 4 << 20;
    private static final int SEGMENT_BITS = 27;
    private static final long SEGMENT_BYTES = (long) Long.BYTES << SEGMENT_BITS;

    /**
     * Written in one call, so that Linux can back the file with huge pages, which halves the time
     * of a lookup. A heap buffer would be copied to a direct one for each thread.
     */
    private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(2 << 20);

    private static final long[] ZERO_LONGS = new long[1 << 12];

    private final long length;
    private final @Nullable FileChannel file;
    private LongBuffer[] segments;

    private LongStore(long length, @Nullable FileChannel file, LongBuffer... segments) {
        this.length = length;
        this.file = file;
        this.segments = segments;
    }

    static LongStore allocate(long length, Path directory) throws IOException {
        long bytes = length * Long.BYTES;
        if (bytes <= MAX_HEAP_BYTES) {
            return new LongStore(length, null, LongBuffer.allocate((int) length));
        }
        Path path = Files.createDirectories(directory).resolve("deltaj-keys-" + UUID.randomUUID());
        FileChannel file = FileChannel.open(path, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
        try {
            return new LongStore(length, file, map(file, bytes));
        } catch (IOException e) {
            file.close();
            throw new IOException(
                    "Cannot keep %s MB of keys in %s. Give Flink's 'io.tmp.dirs' a local disk with more room."
                            .formatted(bytes >> 20, directory),
                    e);
        }
    }

    private static LongBuffer[] map(FileChannel file, long bytes) throws IOException {
        // With a sparse file, a full disk would show as a memory fault at some later write.
        for (long written = 0; written < bytes; ) {
            written += file.write(ZEROS.duplicate(), written);
        }
        LongBuffer[] segments = new LongBuffer[(int) ((bytes - 1) / SEGMENT_BYTES) + 1];
        for (int i = 0; i < segments.length; i++) {
            long start = i * SEGMENT_BYTES;
            long size = Math.min(SEGMENT_BYTES, bytes - start);
            segments[i] =
                    file.map(FileChannel.MapMode.READ_WRITE, start, size)
                            .order(ByteOrder.nativeOrder())
                            .asLongBuffer();
        }
        return segments;
    }

    long length() {
        return length;
    }

    long heapBytes() {
        return file == null ? length * Long.BYTES : 0;
    }

    long get(long index) {
        return segments[(int) (index >>> SEGMENT_BITS)].get(offset(index));
    }

    void set(long index, long value) {
        segments[(int) (index >>> SEGMENT_BITS)].put(offset(index), value);
    }

    void clear() {
        for (LongBuffer segment : segments) {
            for (int at = 0; at < segment.capacity(); at += ZERO_LONGS.length) {
                segment.put(
                        at, ZERO_LONGS, 0, Math.min(ZERO_LONGS.length, segment.capacity() - at));
            }
        }
    }

    private static int offset(long index) {
        return (int) (index & ((1 << SEGMENT_BITS) - 1));
    }

    /** A mapping lasts until it is collected, but truncation frees its disk and memory now. */
    @Override
    public void close() throws IOException {
        segments = new LongBuffer[0];
        if (file != null && file.isOpen()) {
            // A cancelled task's thread is interrupted, and a channel fails on such a thread.
            boolean interrupted = Thread.interrupted();
            try (FileChannel channel = file) {
                channel.truncate(0);
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }
    }
}
