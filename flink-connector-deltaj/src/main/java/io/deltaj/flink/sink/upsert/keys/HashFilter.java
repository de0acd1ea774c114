package io.deltaj.flink.sink.upsert.keys;

import java.io.IOException;

/**
 * A Bloom filter of a table's hashes that is small enough for the processor's cache. It spares most
 * absent keys a lookup in the table, which would go to main memory.
 */
final class HashFilter {
    /** A table of fewer entries is in the cache itself. */
    private static final long MIN_ENTRIES = 1 << 15;

    private static final int MAX_WORDS = 1 << 19;
    private static final int ENTRIES_PER_WORD = 8;

    private final long[] words;
    private final long entries;

    HashFilter(LongHashTable table) throws IOException {
        this.entries = table.size();
        this.words = new long[(int) Math.min(MAX_WORDS, 1 + entries / ENTRIES_PER_WORD)];
        table.forEach((high, low, value) -> words[wordOf(high)] |= bitsOf(high));
    }

    /** Whether a filter would save more than it costs to build. */
    static boolean paysOff(LongHashTable table, long lookups) {
        return table.size() >= MIN_ENTRIES
                && table.size() <= 2L * MAX_WORDS * ENTRIES_PER_WORD
                && lookups >= table.size() / 4;
    }

    /** Returns the table's size when the filter was built. */
    long entries() {
        return entries;
    }

    boolean mayContain(long high) {
        long bits = bitsOf(high);
        return (words[wordOf(high)] & bits) == bits;
    }

    private int wordOf(long high) {
        return (int) (((high >>> Integer.SIZE) * words.length) >>> Integer.SIZE);
    }

    /** A shift uses the lowest six bits of its distance. */
    private static long bitsOf(long high) {
        return (1L << high) | (1L << (high >>> 6)) | (1L << (high >>> 12));
    }
}
