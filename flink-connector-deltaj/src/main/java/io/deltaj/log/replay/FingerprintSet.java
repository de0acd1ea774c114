package io.deltaj.log.replay;

import io.deltaj.common.Internal;

/**
 * A hash set of fingerprints in one array, which takes 32 MB for a million. It is not thread-safe.
 */
@Internal
public final class FingerprintSet {
    /**
     * Pairs of high and low halves, with linear probing. A stored high half has its lowest bit set,
     * so 0 marks a free slot.
     */
    private long[] slots = new long[32];

    private int size;

    public boolean isEmpty() {
        return size == 0;
    }

    public boolean contains(Fingerprint fingerprint) {
        return slots[find(slots, fingerprint.high() | 1, fingerprint.low())] != 0;
    }

    /** Returns false if the set already had the fingerprint. */
    public boolean add(Fingerprint fingerprint) {
        int slot = find(slots, fingerprint.high() | 1, fingerprint.low());
        if (slots[slot] != 0) {
            return false;
        }
        slots[slot] = fingerprint.high() | 1;
        slots[slot + 1] = fingerprint.low();
        if (++size > slots.length / 8 * 3) {
            grow();
        }
        return true;
    }

    private void grow() {
        long[] larger = new long[Math.multiplyExact(slots.length, 2)];
        for (int i = 0; i < slots.length; i += 2) {
            if (slots[i] != 0) {
                System.arraycopy(slots, i, larger, find(larger, slots[i], slots[i + 1]), 2);
            }
        }
        slots = larger;
    }

    private static int find(long[] table, long high, long low) {
        int mask = table.length - 2;
        int slot = (int) low & mask;
        while (table[slot] != 0 && (table[slot] != high || table[slot + 1] != low)) {
            slot = (slot + 2) & mask;
        }
        return slot;
    }
}
