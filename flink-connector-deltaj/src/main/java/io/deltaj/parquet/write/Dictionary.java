package io.deltaj.parquet.write;

import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.LittleEndian;

import java.util.Arrays;

/** The distinct values of a column chunk, numbered as they come and held in plain encoding. */
final class Dictionary {
    private static final long SCATTER = 0x9E3779B97F4A7C15L;
    private static final int INITIAL_ENTRIES = 4;
    private static final int SLOTS_PER_ENTRY = 4;

    final ByteSink entries = new ByteSink();

    /**
     * The bytes before each entry's value: four for its length, or none in a fixed-width column.
     */
    private final int prefix;

    private int size;
    private long[] keys = new long[INITIAL_ENTRIES];
    private int[] offsets = new int[INITIAL_ENTRIES + 1];

    /** Open addressing; a slot holds an id plus one. */
    private int[] table = new int[INITIAL_ENTRIES * SLOTS_PER_ENTRY];

    Dictionary(int prefix) {
        this.prefix = prefix;
    }

    int size() {
        return size;
    }

    /** Returns where an entry starts in {@link #entries}, with its length prefix. */
    int offset(int id) {
        return offsets[id];
    }

    int idOf(long bits, int width) {
        int mask = table.length - 1;
        for (int slot = home(bits) & mask; ; slot = (slot + 1) & mask) {
            int id = table[slot] - 1;
            if (id < 0) {
                entries.writeLittleEndian(bits, width);
                return add(bits, slot);
            } else if (keys[id] == bits) {
                return id;
            }
        }
    }

    int idOf(byte[] data, int start, int length) {
        long key = fingerprint(data, start, length);
        int mask = table.length - 1;
        for (int slot = home(key) & mask; ; slot = (slot + 1) & mask) {
            int id = table[slot] - 1;
            if (id < 0) {
                entries.writeLittleEndian(length, prefix);
                entries.write(data, start, length);
                return add(key, slot);
            } else if (keys[id] == key && holds(id, data, start, length)) {
                return id;
            }
        }
    }

    private boolean holds(int id, byte[] data, int start, int length) {
        int from = offsets[id] + prefix;
        int to = offsets[id + 1];
        return to - from == length
                && (length <= Long.BYTES
                        || Arrays.equals(entries.bytes(), from, to, data, start, start + length));
    }

    /** Values of one length up to eight bytes are equal exactly when their fingerprints are. */
    private static long fingerprint(byte[] data, int start, int length) {
        int end = start + length;
        if (length < Integer.BYTES) {
            return LittleEndian.get(data, start, length);
        } else if (length <= Long.BYTES) {
            return (long) LittleEndian.getInt(data, start) << Integer.SIZE
                    | Integer.toUnsignedLong(LittleEndian.getInt(data, end - Integer.BYTES));
        }
        long hash = length;
        for (int at = start; at < end - Long.BYTES; at += Long.BYTES) {
            hash = (hash ^ LittleEndian.getLong(data, at)) * SCATTER;
            hash ^= hash >>> 29;
        }
        return hash ^ LittleEndian.getLong(data, end - Long.BYTES);
    }

    static int hash(byte[] data, int start, int length) {
        return home(fingerprint(data, start, length));
    }

    private static int home(long key) {
        return (int) (((key ^ (key >>> 32)) * SCATTER) >>> 32);
    }

    private int add(long key, int slot) {
        keys[size] = key;
        offsets[size + 1] = entries.size();
        table[slot] = ++size;
        if (size == keys.length) {
            grow();
        }
        return size - 1;
    }

    private void grow() {
        keys = Arrays.copyOf(keys, 2 * size);
        offsets = Arrays.copyOf(offsets, 2 * size + 1);
        table = new int[keys.length * SLOTS_PER_ENTRY];
        int mask = table.length - 1;
        for (int id = 0; id < size; id++) {
            int slot = home(keys[id]) & mask;
            while (table[slot] != 0) {
                slot = (slot + 1) & mask;
            }
            table[slot] = id + 1;
        }
    }

    /** Frees the hash table, once no more values will be looked up. */
    void freeze() {
        keys = new long[0];
        offsets = new int[0];
        table = new int[0];
    }

    long memorySize() {
        return entries.capacity()
                + (long) keys.length * Long.BYTES
                + ((long) offsets.length + table.length) * Integer.BYTES;
    }
}
