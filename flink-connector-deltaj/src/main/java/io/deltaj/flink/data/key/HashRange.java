package io.deltaj.flink.data.key;

import io.deltaj.common.Internal;

/**
 * A range of {@link RoutingHash} values, taken as unsigned numbers. The writers of a job divide the
 * whole space among them, whatever Flink's key groups are.
 *
 * @param last inclusive
 */
@Internal
public record HashRange(long first, long last) {
    private static final long SIZE = 1L << Integer.SIZE;

    public static final HashRange ALL = new HashRange(0, SIZE - 1);

    public HashRange {
        if (first < 0 || first > last || last >= SIZE) {
            throw new IllegalArgumentException("Not a range of hashes: " + first + " to " + last);
        }
    }

    /** Returns the range of one of several writers. */
    public static HashRange ofWriter(int index, int writers) {
        return new HashRange(startOf(index, writers), startOf(index + 1, writers) - 1);
    }

    private static long startOf(int index, int writers) {
        return (index * SIZE + writers - 1) / writers;
    }

    /** Returns the index of the writer whose range has a hash. */
    public static int writerOf(int hash, int writers) {
        return (int) ((Integer.toUnsignedLong(hash) * writers) >>> Integer.SIZE);
    }

    public boolean contains(int hash) {
        long value = Integer.toUnsignedLong(hash);
        return first <= value && value <= last;
    }

    public boolean covers(HashRange other) {
        return first <= other.first && other.last <= last;
    }

    public boolean overlaps(HashRange other) {
        return first <= other.last && other.first <= last;
    }

    /** Returns the fraction of another range that lies in this one. */
    public double shareOf(HashRange other) {
        long common = Math.min(last, other.last) - Math.max(first, other.first) + 1;
        return (double) Math.max(0, common) / (double) (other.last - other.first + 1);
    }

    /** Returns the smallest range that covers both. */
    public HashRange hull(HashRange other) {
        return new HashRange(Math.min(first, other.first), Math.max(last, other.last));
    }
}
