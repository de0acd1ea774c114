package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.keys.RecordStore;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;

/**
 * The keys whose last row is an UPDATE_BEFORE. They are deleted only at the flush, because the row
 * must stay if the UPDATE_AFTER is rejected.
 */
final class Retractions implements Closeable {
    private static final long CANCELLED = -1;
    private static final int HEAP_BYTES = 1 << 20;

    /** A record is an encoded key. */
    private final RecordStore records;

    private final LongHashTable open;

    /** Takes the hash and the bytes of a key. */
    interface Visitor {
        void accept(long high, long low, byte[] key, int length) throws IOException;
    }

    Retractions(Path directory) throws IOException {
        this.records = new RecordStore(directory, () -> HEAP_BYTES);
        this.open = new LongHashTable(directory);
    }

    void add(KeyHasher hash, KeyEncoder key) throws IOException {
        long address = records.append(key.length());
        records.segment(address).put(RecordStore.offset(address), key.bytes(), 0, key.length());
        open.reserve(1);
        open.put(hash.high(), hash.low(), address);
    }

    void cancel(KeyHasher hash) {
        if (open.size() > 0 && open.get(hash.high(), hash.low()) > 0) {
            open.put(hash.high(), hash.low(), CANCELLED);
        }
    }

    void drain(Visitor visitor) throws IOException {
        open.forEach(
                (high, low, address) -> {
                    if (address != CANCELLED) {
                        byte[] key = new byte[records.size(address)];
                        records.segment(address).get(RecordStore.offset(address), key);
                        visitor.accept(high, low, key, key.length);
                    }
                });
        open.clear();
        records.close();
    }

    @Override
    public void close() throws IOException {
        try (records) {
            open.close();
        }
    }
}
