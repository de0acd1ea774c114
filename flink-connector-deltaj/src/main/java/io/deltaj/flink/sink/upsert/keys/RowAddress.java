package io.deltaj.flink.sink.upsert.keys;

import io.deltaj.common.Internal;

/** A row as one positive long: a number that stands for its file, and its position there. */
@Internal
public final class RowAddress {
    private static final int ROW_BITS = 32;

    static final long MAX_ROW = (1L << ROW_BITS) - 1;

    private RowAddress() {}

    /** Files are numbered from 1. */
    public static long of(int file, long row) {
        return (long) file << ROW_BITS | row;
    }

    public static int file(long address) {
        return (int) (address >>> ROW_BITS);
    }

    public static long row(long address) {
        return address & MAX_ROW;
    }
}
