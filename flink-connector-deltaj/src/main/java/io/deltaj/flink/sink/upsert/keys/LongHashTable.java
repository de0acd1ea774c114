package io.deltaj.flink.sink.upsert.keys;

import io.deltaj.common.Internal;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.LongUnaryOperator;

/**
 * Maps 128-bit hashes to longs other than {@link #ABSENT}, by linear probing. Slots are in the
 * order of the hashes, so that rebuilding reads and writes sequentially.
 */
@Internal
public final class LongHashTable implements Closeable {
    public static final long ABSENT = 0;

    /** A larger table lies in a mapped file. */
    public static final long MAX_HEAP_BYTES = LongStore.MAX_HEAP_BYTES;

    /** How many hashes to prefetch at once: few enough that their pages stay in the TLB. */
    public static final int PREFETCH_GROUP = 32;

    /** A slot is the two halves of a hash, and the value. */
    private static final int SLOT = 3;

    private static final int LONGS_PER_CACHE_LINE = 8;
    private static final int MIN_SLOTS = 64;
    private static final double MAX_LOAD = 0.8;
    private static final double FRESH_LOAD = 0.6;

    private final Path directory;
    private LongStore store;
    private long slots;
    private long size;

    /** Written so that the loads of {@link #prefetch} are not optimized away. */
    @SuppressWarnings("UnusedVariable")
    private long prefetched;

    /** Gives an entry's new value, or {@link #ABSENT} to drop it. */
    public interface Revision {
        long apply(long value) throws IOException;
    }

    public interface Visitor {
        void accept(long high, long low, long value) throws IOException;
    }

    public LongHashTable(Path directory) throws IOException {
        this.directory = directory;
        this.slots = MIN_SLOTS;
        this.store = LongStore.allocate(slots * SLOT, directory);
    }

    public long get(long high, long low) {
        return store.get(find(high, low) + 2);
    }

    /** Returns the previous value. The caller must check {@link #hasRoomFor} first. */
    public long put(long high, long low, long value) {
        long slot = find(high, low);
        long previous = store.get(slot + 2);
        if (previous == ABSENT) {
            store.set(slot, high);
            store.set(slot + 1, low);
            size++;
        }
        store.set(slot + 2, value);
        return previous;
    }

    /**
     * Touches the slots of some hashes and the cache line after each, where a probe often ends.
     * Their cache misses then overlap instead of adding up.
     */
    public void prefetch(long[] highs, int from, int to) {
        long last = store.length() - 1;
        long sum = 0;
        for (int i = from; i < to; i++) {
            long slot = home(highs[i]);
            sum += store.get(slot) + store.get(Math.min(slot + LONGS_PER_CACHE_LINE, last));
        }
        prefetched = sum;
    }

    public boolean hasRoomFor(long more) {
        return (double) (size + more) <= (double) slots * MAX_LOAD;
    }

    /** Makes room for more entries. */
    public void reserve(long more) throws IOException {
        if (!hasRoomFor(more)) {
            rebuild(size + Math.max(size, more), value -> value);
        }
    }

    /**
     * Visits the entries about in the order of their hashes, in groups whose cache misses in
     * another table overlap.
     */
    public void forEach(LongHashTable other, Visitor visitor) throws IOException {
        long[] highs = new long[PREFETCH_GROUP];
        long[] group = new long[PREFETCH_GROUP];
        for (long slot = 0; slot < store.length(); ) {
            int count = 0;
            for (; count < PREFETCH_GROUP && slot < store.length(); slot += SLOT) {
                group[count] = slot;
                highs[count] = store.get(slot);
                count += store.get(slot + 2) == ABSENT ? 0 : 1;
            }
            other.prefetch(highs, 0, count);
            for (int i = 0; i < count; i++) {
                visitor.accept(highs[i], store.get(group[i] + 1), store.get(group[i] + 2));
            }
        }
    }

    public void forEach(Visitor visitor) throws IOException {
        for (long slot = 0; slot < store.length(); slot += SLOT) {
            long value = store.get(slot + 2);
            if (value != ABSENT) {
                visitor.accept(store.get(slot), store.get(slot + 1), value);
            }
        }
    }

    /** Changes every value to another that is not {@link #ABSENT}. */
    public void replaceAll(LongUnaryOperator change) {
        for (long at = 2; at < store.length(); at += SLOT) {
            long value = store.get(at);
            if (value != ABSENT) {
                store.set(at, change.applyAsLong(value));
            }
        }
    }

    /** Rehashes into a table sized for {@code entries}, which must cover all that are kept. */
    public void rebuild(long entries, Revision revision) throws IOException {
        try (LongStore old = replaceStore(entries)) {
            for (long slot = 0; slot < old.length(); slot += SLOT) {
                long value = old.get(slot + 2);
                long kept = value == ABSENT ? ABSENT : revision.apply(value);
                if (kept != ABSENT) {
                    put(old.get(slot), old.get(slot + 1), kept);
                }
            }
        }
    }

    /**
     * Empties the table. A sparse table shrinks, so the cost follows its size and not its peak
     * size.
     */
    public void clear() throws IOException {
        if (slots > MIN_SLOTS + 8 * size) {
            replaceStore(size).close();
        } else {
            store.clear();
            size = 0;
        }
    }

    public long size() {
        return size;
    }

    public long bytes() {
        return slots * SLOT * Long.BYTES;
    }

    public long heapBytes() {
        return store.heapBytes();
    }

    private LongStore replaceStore(long entries) throws IOException {
        long wanted = MIN_SLOTS + (long) ((double) entries / FRESH_LOAD);
        LongStore old = store;
        store = LongStore.allocate(wanted * SLOT, directory);
        slots = wanted;
        size = 0;
        return old;
    }

    /** Returns the slot that has the hash, or else the empty one where it belongs. */
    private long find(long high, long low) {
        long slot = home(high);
        while (store.get(slot + 2) != ABSENT
                && (store.get(slot) != high || store.get(slot + 1) != low)) {
            slot = slot + SLOT == store.length() ? 0 : slot + SLOT;
        }
        return slot;
    }

    private long home(long high) {
        return Math.multiplyHigh(high >>> 1, slots << 1) * SLOT;
    }

    @Override
    public void close() throws IOException {
        store.close();
    }
}
