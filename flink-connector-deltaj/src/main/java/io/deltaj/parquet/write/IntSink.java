package io.deltaj.parquet.write;

import java.util.Arrays;

/** The levels, dictionary ids or booleans of the open page. */
final class IntSink {
    int[] values = {};
    int size;

    /** Adds values for the caller to fill in, and returns the position of the first. */
    int extend(int count) {
        if (count > values.length - size) {
            values = Arrays.copyOf(values, Math.max(Math.addExact(size, count), size + size / 2));
        }
        size += count;
        return size - count;
    }

    long memorySize() {
        return (long) values.length * Integer.BYTES;
    }

    /** Empties the sink and frees its array. */
    void release() {
        values = new int[0];
        size = 0;
    }
}
