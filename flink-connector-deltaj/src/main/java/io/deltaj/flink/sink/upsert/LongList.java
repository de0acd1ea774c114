package io.deltaj.flink.sink.upsert;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;

/** A growing list of longs that moves off the heap when it gets long. */
final class LongList implements Closeable {
    private static final int FIRST_LENGTH = 256;

    private final Path directory;
    private LongStore store;
    private long size;

    LongList(Path directory) throws IOException {
        this.directory = directory;
        this.store = LongStore.allocate(FIRST_LENGTH, directory);
    }

    void add(long value) throws IOException {
        if (size == store.length()) {
            LongStore longer = LongStore.allocate(2 * size, directory);
            try (LongStore full = store) {
                store = longer;
                for (long i = 0; i < size; i++) {
                    longer.set(i, full.get(i));
                }
            }
        }
        store.set(size++, value);
    }

    long get(long index) {
        return store.get(index);
    }

    long size() {
        return size;
    }

    void clear() {
        size = 0;
    }

    long heapBytes() {
        return store.heapBytes();
    }

    @Override
    public void close() throws IOException {
        store.close();
    }
}
