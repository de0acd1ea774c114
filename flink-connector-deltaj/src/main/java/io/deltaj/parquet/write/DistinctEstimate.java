package io.deltaj.parquet.write;

/**
 * Counts the distinct values of one page by the bits that their hashes set in a small bitmap.
 * Collisions make the count a few percent too low, and it is never too high.
 */
final class DistinctEstimate {
    private static final int INDEX_BITS = 19;

    private final long[] seen = new long[(1 << INDEX_BITS) / Long.SIZE];
    private int values;
    private long bytes;

    void add(int hash, int length) {
        int bit = hash >>> (Integer.SIZE - INDEX_BITS);
        int isNew = (int) (~seen[bit >>> 6] >>> bit) & 1;
        seen[bit >>> 6] |= 1L << bit;
        values += isNew;
        bytes += (long) isNew * length;
    }

    int values() {
        return values;
    }

    /** Returns the total length of the distinct values. */
    long bytes() {
        return bytes;
    }
}
