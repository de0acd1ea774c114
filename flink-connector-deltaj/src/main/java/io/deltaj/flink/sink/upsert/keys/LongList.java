package io.deltaj.flink.sink.upsert.keys;

import io.deltaj.common.Internal;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;

/** A growing list of longs that moves off the heap when it gets long. */
@Internal
public final class LongList implements Closeable {
    private static final int FIRST_LENGTH = 256;

    private final Path directory;
    private LongStore store;
    private long size;

    public LongList(Path directory) throws IOException {
        this.directory = directory;
        this.store = LongStore.allocate(FIRST_LENGTH, directory);
    }

    public void add(long value) throws IOException {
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

    public long get(long index) {
        return store.get(index);
    }

    public long size() {
        return size;
    }

    public void clear() {
        size = 0;
    }

    /** Empties the list, and gives back its memory. */
    public void shrink() throws IOException {
        store.close();
        store = LongStore.allocate(FIRST_LENGTH, directory);
        size = 0;
    }

    public long heapBytes() {
        return store.heapBytes();
    }

    @Override
    public void close() throws IOException {
        store.close();
    }
}
