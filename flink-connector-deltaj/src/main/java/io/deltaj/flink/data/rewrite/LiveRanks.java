package io.deltaj.flink.data.rewrite;

import io.deltaj.log.dv.DeletionVector;

/**
 * Converts between a row's position in a file and its rank, which is the number of live rows before
 * it. It takes two bits for each row, so that neither direction has to count through the vector.
 */
final class LiveRanks {
    private final long liveRows;

    /** A set bit for each live row. */
    private final long[] words;

    /** For each word, the live rows in the words before it. */
    private final long[] before;

    LiveRanks(DeletionVector deleted, long liveRows) {
        this.liveRows = liveRows;
        long rows = liveRows + deleted.cardinality();
        long[] bits = new long[Math.toIntExact(rows / Long.SIZE + 1)];
        deleted.forEach(
                row -> {
                    if (row < rows) {
                        bits[(int) (row / Long.SIZE)] |= 1L << row;
                    }
                });
        words = bits;
        before = new long[bits.length];
        long count = 0;
        for (int i = 0; i < words.length; i++) {
            words[i] = ~words[i];
            before[i] = count;
            count += Long.bitCount(words[i]);
        }
    }

    /** Returns -1 for a row that is deleted, or beyond the file's end. */
    long rankOf(long row) {
        if (row / Long.SIZE >= words.length) {
            return -1;
        }
        int word = (int) (row / Long.SIZE);
        long bit = 1L << row;
        long rank = before[word] + Long.bitCount(words[word] & (bit - 1));
        return (words[word] & bit) != 0 && rank < liveRows ? rank : -1;
    }

    /** Takes a rank below the number of live rows. */
    long rowOf(long rank) {
        int word = lastAtMost(before, rank);
        long bits = words[word];
        for (long skipped = before[word]; skipped < rank; skipped++) {
            bits &= bits - 1;
        }
        return (long) word * Long.SIZE + Long.numberOfTrailingZeros(bits);
    }

    /**
     * Returns the last index of a sorted array whose value is at most the given one. A library's
     * binary search may stop at any of several equal values.
     */
    static int lastAtMost(long[] sorted, long value) {
        int low = 0;
        for (int high = sorted.length - 1; low < high; ) {
            int middle = (low + high + 1) >>> 1;
            if (sorted[middle] <= value) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }
}
