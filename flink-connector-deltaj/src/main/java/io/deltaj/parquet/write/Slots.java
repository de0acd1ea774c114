package io.deltaj.parquet.write;

import org.jspecify.annotations.Nullable;

/**
 * One field's positions in a run of records, one slot per level entry. A slot holds a row of the
 * field's vector. Where a null or an empty list ends the path early, it holds the bitwise
 * complement of the definition level reached.
 *
 * @param rows null in the common case that the slots are the consecutive rows from {@code first}
 * @param repetition each slot's repetition level; null outside lists and maps
 */
record Slots(int count, int first, int @Nullable [] rows, int @Nullable [] repetition) {

    int row(int slot) {
        return rows == null ? first + slot : rows[slot];
    }

    /** Returns the number of slots that have no row. */
    int absent() {
        int absent = 0;
        if (rows != null) {
            for (int i = 0; i < count; i++) {
                absent += rows[i] >>> 31;
            }
        }
        return absent;
    }
}
