package io.deltaj.flink.sink.upsert;

/** A row as one positive long: a number that stands for its file, and its position there. */
final class RowAddress {
    private static final int ROW_BITS = 32;

    static final long MAX_ROW = (1L << ROW_BITS) - 1;

    private RowAddress() {}

    /** Files are numbered from 1. */
    static long of(int file, long row) {
        return (long) file << ROW_BITS | row;
    }

    static int file(long address) {
        return (int) (address >>> ROW_BITS);
    }

    static long row(long address) {
        return address & MAX_ROW;
    }
}
