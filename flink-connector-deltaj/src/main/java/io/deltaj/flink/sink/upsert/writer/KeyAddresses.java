package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.sink.upsert.keys.KeyReader;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.keys.LongList;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;

/**
 * Maps the hash of a key to the addresses of all its rows. Addresses are positive. A key has
 * several rows only if another writer added duplicates. Nothing is removed by key: the address of a
 * file that is gone is overwritten, or dropped when the table is rebuilt.
 */
final class KeyAddresses implements Closeable {
    private final Path directory;
    private final LongPredicate isLive;

    /** A value is an address, or the complement of a position in {@link #chains}. */
    private final LongHashTable table;

    /** Linked lists for keys with several rows. A node is an address and the next value. */
    private LongList chains;

    private long chainsAfterRebuild;

    KeyAddresses(Path directory, LongPredicate isLive) throws IOException {
        this.directory = directory;
        this.isLive = isLive;
        this.table = new LongHashTable(directory);
        this.chains = new LongList(directory);
    }

    /**
     * Makes room for more keys.
     *
     * @param liveKeys an upper bound for the number of keys with a live address
     */
    void reserve(long more, long liveKeys) throws IOException {
        if (hasRoomFor(more)) {
            return;
        }
        long kept = Math.min(liveKeys, table.size());
        LongList fresh = new LongList(directory);
        try (LongList old = chains) {
            chains = fresh;
            table.rebuild(kept + Math.max(more, kept / 4), value -> copyLive(old, value));
        }
        chainsAfterRebuild = chains.size();
    }

    boolean hasRoomFor(long more) {
        return table.hasRoomFor(more) && chains.size() <= 2 * (chainsAfterRebuild + table.size());
    }

    /** Visits the entries of a table whose keys are about to be replaced. */
    void forEach(LongHashTable keys, LongHashTable.Visitor visitor) throws IOException {
        keys.forEach(table, visitor);
    }

    /** Visits a batch of keys that are about to be added. */
    void forEach(KeyReader.Batch batch, LongHashTable.Visitor visitor) throws IOException {
        batch.forEach(table, visitor);
    }

    /**
     * Adds an address to those that the key has. Returns its latest before, live or not, if any.
     */
    long add(long high, long low, long address) throws IOException {
        long previous = table.put(high, low, address);
        if (previous < 0 || (previous != LongHashTable.ABSENT && isLive.test(previous))) {
            table.put(high, low, link(address, previous));
        }
        return previous < 0 ? chains.get(~previous) : previous;
    }

    /**
     * Makes an address the key's only one, and passes the former ones, live or not, to the
     * consumer.
     */
    void replace(long high, long low, long address, LongConsumer former) {
        unchain(table.put(high, low, address), former);
    }

    /** Passes a key's addresses, live or not, to the consumer. */
    void get(long high, long low, LongConsumer addresses) {
        unchain(table.get(high, low), addresses);
    }

    private void unchain(long first, LongConsumer addresses) {
        long value = first;
        for (; value < 0; value = chains.get(~value + 1)) {
            addresses.accept(chains.get(~value));
        }
        if (value != LongHashTable.ABSENT) {
            addresses.accept(value);
        }
    }

    long bytes() {
        return table.bytes() + chains.size() * Long.BYTES;
    }

    private long link(long address, long rest) throws IOException {
        chains.add(address);
        chains.add(rest);
        return ~(chains.size() - 2);
    }

    private long copyLive(LongList old, long first) throws IOException {
        long copy = LongHashTable.ABSENT;
        for (long value = first; value != LongHashTable.ABSENT; ) {
            long address = value < 0 ? old.get(~value) : value;
            if (isLive.test(address)) {
                copy = copy == LongHashTable.ABSENT ? address : link(address, copy);
            }
            value = value < 0 ? old.get(~value + 1) : LongHashTable.ABSENT;
        }
        return copy;
    }

    @Override
    public void close() throws IOException {
        try (table) {
            chains.close();
        }
    }
}
