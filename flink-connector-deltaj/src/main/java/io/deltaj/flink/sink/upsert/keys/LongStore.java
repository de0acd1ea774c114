package io.deltaj.flink.sink.upsert.keys;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.LongBuffer;
import java.nio.file.Path;

/**
 * A fixed number of longs, zero at first: on the heap if they are few, otherwise in a {@link
 * MappedFile}.
 */
final class LongStore implements Closeable {
    static final long MAX_HEAP_BYTES = 4 << 20;
    private static final int SEGMENT_BITS = 27;
    private static final long SEGMENT_BYTES = (long) Long.BYTES << SEGMENT_BITS;

    private static final long[] ZERO_LONGS = new long[1 << 12];

    private final long length;
    private final @Nullable MappedFile file;
    private LongBuffer[] segments;

    private LongStore(long length, @Nullable MappedFile file, LongBuffer... segments) {
        this.length = length;
        this.file = file;
        this.segments = segments;
    }

    static LongStore allocate(long length, Path directory) throws IOException {
        long bytes = length * Long.BYTES;
        if (bytes <= MAX_HEAP_BYTES) {
            return new LongStore(length, null, LongBuffer.allocate((int) length));
        }
        MappedFile file = new MappedFile(directory);
        try {
            LongBuffer[] segments = new LongBuffer[(int) ((bytes - 1) / SEGMENT_BYTES) + 1];
            for (int i = 0; i < segments.length; i++) {
                segments[i] =
                        file.extend(Math.min(SEGMENT_BYTES, bytes - i * SEGMENT_BYTES))
                                .asLongBuffer();
            }
            return new LongStore(length, file, segments);
        } catch (IOException e) {
            file.close();
            throw e;
        }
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

    @Override
    public void close() throws IOException {
        segments = new LongBuffer[0];
        if (file != null) {
            file.close();
        }
    }
}
