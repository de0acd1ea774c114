package io.deltaj.parquet.write;

import io.deltaj.common.Internal;

import org.jspecify.annotations.Nullable;

/**
 * The places of one field in a run of records. A slot is a row of the field's vector or, where a
 * null or an empty list ended the path early, the complement of the definition level reached.
 *
 * @param rows null in the common case that the slots are the consecutive rows from {@code first}
 * @param repetition each slot's repetition level; null outside lists and maps
 */
@Internal
public record Slots(int count, int first, int @Nullable [] rows, int @Nullable [] repetition) {

    public int row(int slot) {
        return rows == null ? first + slot : rows[slot];
    }

    /** Returns the number of slots that have no row. */
    public int absent() {
        int absent = 0;
        if (rows != null) {
            for (int i = 0; i < count; i++) {
                absent += rows[i] >>> 31;
            }
        }
        return absent;
    }
}
