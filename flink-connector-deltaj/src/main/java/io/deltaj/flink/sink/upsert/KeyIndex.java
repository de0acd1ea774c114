package io.deltaj.flink.sink.upsert;

import org.apache.flink.annotation.Internal;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;

/**
 * Maps the hash of a key to the addresses, which are positive, of all its rows. A key has several
 * rows only if another writer gave it them. Nothing is ever removed by key: an address that has
 * ceased to be live is overwritten, or dropped when room is needed.
 */
@Internal
public final class KeyIndex implements Closeable {
    private final Path directory;
    private final LongPredicate isLive;

    /** A value is an address, or the complement of a position in {@link #chains}. */
    private final KeyTable table;

    /** Pairs of an address and a further value. */
    private LongList chains;

    private long chainsAfterRebuild;

    public KeyIndex(Path directory, LongPredicate isLive) throws IOException {
        this.directory = directory;
        this.isLive = isLive;
        this.table = new KeyTable(directory);
        this.chains = new LongList(directory);
    }

    /** Makes room for more keys, given no fewer than the number of keys with a live address. */
    public void reserve(long more, long liveKeys) throws IOException {
        if (table.hasRoomFor(more) && chains.size() <= 2 * (chainsAfterRebuild + table.size())) {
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

    public void prefetch(long[] highs, int from, int to) {
        table.prefetch(highs, from, to);
    }

    /** Returns the key's latest address, live or not, or {@link KeyTable#ABSENT}. */
    public long latest(long high, long low) {
        long value = table.get(high, low);
        return value < 0 ? chains.get(~value) : value;
    }

    /** Adds an address to those that the key has. */
    public void add(long high, long low, long address) throws IOException {
        long previous = table.put(high, low, address);
        if (previous < 0 || (previous != KeyTable.ABSENT && isLive.test(previous))) {
            table.put(high, low, link(address, previous));
        }
    }

    /** Makes an address the key's only one, and hands over the former ones, live or not. */
    public void replace(long high, long low, long address, LongConsumer former) {
        long value = table.put(high, low, address);
        for (; value < 0; value = chains.get(~value + 1)) {
            former.accept(chains.get(~value));
        }
        if (value != KeyTable.ABSENT) {
            former.accept(value);
        }
    }

    /** Returns how many addresses are not their key's first, including those no longer live. */
    public long repeats() {
        return chains.size() / 2;
    }

    public long bytes() {
        return table.bytes() + chains.size() * Long.BYTES;
    }

    private long link(long address, long rest) throws IOException {
        chains.add(address);
        chains.add(rest);
        return ~(chains.size() - 2);
    }

    private long copyLive(LongList old, long first) throws IOException {
        long copy = KeyTable.ABSENT;
        for (long value = first; value != KeyTable.ABSENT; ) {
            long address = value < 0 ? old.get(~value) : value;
            if (isLive.test(address)) {
                copy = copy == KeyTable.ABSENT ? address : link(address, copy);
            }
            value = value < 0 ? old.get(~value + 1) : KeyTable.ABSENT;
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
