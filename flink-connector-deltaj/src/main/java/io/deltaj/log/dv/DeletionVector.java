package io.deltaj.log.dv;

import io.deltaj.common.Internal;

import org.jspecify.annotations.Nullable;
import org.roaringbitmap.IntIterator;
import org.roaringbitmap.RoaringBitmap;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.LongConsumer;

/**
 * A mutable set of row indexes in one data file. Threads may share an instance while none of them
 * changes it.
 *
 * <p>The upper 32 bits of a row index select a bucket, and the bucket's bitmap holds the lower 32
 * bits.
 */
@Internal
public final class DeletionVector {
    private static final int PORTABLE_MAGIC = 1681511377;
    private static final int NATIVE_MAGIC = 1681511376;

    /** Allows four trillion rows in a file, and keeps a damaged key from exhausting the heap. */
    private static final int MAX_BUCKETS = 1024;

    private RoaringBitmap[] buckets = {new RoaringBitmap()};

    public static DeletionVector of(long... rows) {
        DeletionVector vector = new DeletionVector();
        for (long row : rows) {
            vector.add(row);
        }
        return vector;
    }

    /** Returns the set of these unsigned rows, in any order. It may reorder the array. */
    public static DeletionVector ofUnsigned(int[] rows) {
        DeletionVector vector = new DeletionVector();
        vector.buckets[0] = RoaringBitmap.bitmapOfUnordered(rows);
        return vector;
    }

    /** Adds a row, and returns whether it was new. */
    public boolean add(long row) {
        return bucket(row >>> 32).checkedAdd((int) row);
    }

    /** Adds the rows from {@code from} up to, and without, {@code toExclusive}. */
    public void addRange(long from, long toExclusive) {
        for (long row = from; row < toExclusive; row = (row | 0xFFFF_FFFFL) + 1) {
            long base = row & ~0xFFFF_FFFFL;
            bucket(row >>> 32).add(row - base, Math.min(toExclusive - base, 1L << 32));
        }
    }

    public void addAll(DeletionVector other) {
        for (int i = 0; i < other.buckets.length; i++) {
            bucket(i).or(other.buckets[i]);
        }
    }

    public void removeAll(DeletionVector other) {
        for (int i = 0; i < Math.min(buckets.length, other.buckets.length); i++) {
            buckets[i].andNot(other.buckets[i]);
        }
    }

    public boolean contains(long row) {
        long high = row >>> 32;
        return high < buckets.length && buckets[(int) high].contains((int) row);
    }

    /** Returns whether the set has every row from {@code from} up to {@code toExclusive}. */
    public boolean containsRange(long from, long toExclusive) {
        for (long row = from; row < toExclusive; row = (row | 0xFFFF_FFFFL) + 1) {
            long base = row & ~0xFFFF_FFFFL;
            long end = Math.min(toExclusive - base, 1L << 32);
            // RoaringBitmap's own test misses some ranges that it has.
            if (!contains(row)
                    || buckets[(int) (row >>> 32)].rangeCardinality(row - base, end)
                            != end - (row - base)) {
                return false;
            }
        }
        return true;
    }

    public boolean containsAll(DeletionVector other) {
        for (int i = 0; i < other.buckets.length; i++) {
            RoaringBitmap theirs = other.buckets[i];
            // The count is an int, and wraps around for a bucket that is more than half full.
            if (RoaringBitmap.andCardinality(bucketOrEmpty(i), theirs) != theirs.getCardinality()
                    || bucketOrEmpty(i).getLongCardinality() < theirs.getLongCardinality()) {
                return false;
            }
        }
        return true;
    }

    public long cardinality() {
        return Arrays.stream(buckets).mapToLong(RoaringBitmap::getLongCardinality).sum();
    }

    public boolean isEmpty() {
        return Arrays.stream(buckets).allMatch(RoaringBitmap::isEmpty);
    }

    /** Returns the first row of the set at or after {@code from}, or -1. */
    public long next(long from) {
        for (long high = from >>> 32; high < buckets.length; high++) {
            long low = buckets[(int) high].nextValue(high == from >>> 32 ? (int) from : 0);
            if (low >= 0) {
                return high << 32 | low;
            }
        }
        return -1;
    }

    /** Returns the last row of the set at or before {@code from}, or -1. */
    public long previous(long from) {
        for (long high = Math.min(from >> 32, buckets.length - 1L); high >= 0; high--) {
            long low = buckets[(int) high].previousValue(high == from >> 32 ? (int) from : -1);
            if (low >= 0) {
                return high << 32 | low;
            }
        }
        return -1;
    }

    /** Counts the rows of the set that come before {@code row}. */
    public long countBefore(long row) {
        long count = 0;
        for (int high = 0; high < buckets.length && (long) high << 32 < row; high++) {
            long last = Math.min(row - 1 - ((long) high << 32), 0xFFFF_FFFFL);
            count += buckets[high].rankLong((int) last);
        }
        return count;
    }

    /** Visits the rows in ascending order. */
    public void forEach(LongConsumer action) {
        for (int i = 0; i < buckets.length; i++) {
            long high = (long) i << 32;
            // RoaringBitmap's own forEach skips runs from 2^31 on.
            for (IntIterator low = buckets[i].getIntIterator(); low.hasNext(); ) {
                action.accept(high | Integer.toUnsignedLong(low.next()));
            }
        }
    }

    public DeletionVector copy() {
        DeletionVector copy = new DeletionVector();
        copy.addAll(this);
        return copy;
    }

    private RoaringBitmap bucketOrEmpty(int high) {
        return high < buckets.length ? buckets[high] : new RoaringBitmap();
    }

    private RoaringBitmap bucket(long high) {
        if (high >= buckets.length) {
            if (high >= MAX_BUCKETS) {
                throw new IllegalArgumentException("A row index is negative or beyond any file.");
            }
            int known = buckets.length;
            buckets = Arrays.copyOf(buckets, (int) high + 1);
            for (int i = known; i < buckets.length; i++) {
                buckets[i] = new RoaringBitmap();
            }
        }
        return buckets[(int) high];
    }

    /** Returns the protocol's portable form. */
    public byte[] toBytes() {
        DeletionVector compact = copy();
        int size = Integer.BYTES + Long.BYTES;
        long used = 0;
        for (RoaringBitmap bucket : compact.buckets) {
            if (!bucket.isEmpty()) {
                bucket.runOptimize();
                size += Integer.BYTES + bucket.serializedSizeInBytes();
                used++;
            }
        }
        ByteBuffer out = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
        out.putInt(PORTABLE_MAGIC).putLong(used);
        for (int high = 0; high < compact.buckets.length; high++) {
            if (!compact.buckets[high].isEmpty()) {
                compact.buckets[high].serialize(out.putInt(high));
            }
        }
        return out.array();
    }

    /**
     * Reads the portable form, or the native form of Spark's first releases with deletion vectors.
     */
    public static DeletionVector fromBytes(byte[] bytes) throws IOException {
        try {
            return parse(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN));
        } catch (RuntimeException e) {
            throw new IOException("its bitmap is damaged", e);
        }
    }

    private static DeletionVector parse(ByteBuffer in) throws IOException {
        int magic = in.getInt();
        if (magic != PORTABLE_MAGIC && magic != NATIVE_MAGIC) {
            throw new IOException("it starts with the unknown number " + magic);
        }
        DeletionVector vector = new DeletionVector();
        long count = magic == PORTABLE_MAGIC ? in.getLong() : in.getInt();
        for (long i = 0; i < count; i++) {
            long keyOrSize = Integer.toUnsignedLong(in.getInt());
            RoaringBitmap bitmap = new RoaringBitmap();
            bitmap.deserialize(in);
            if (!bitmap.validate()) {
                throw new IOException("its bitmap is out of order");
            }
            in.position(in.position() + bitmap.serializedSizeInBytes());
            vector.bucket(magic == PORTABLE_MAGIC ? keyOrSize : i).or(bitmap);
        }
        return vector;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof DeletionVector vector
                && cardinality() == vector.cardinality()
                && containsAll(vector);
    }

    @Override
    public int hashCode() {
        return 31 * Long.hashCode(cardinality()) + Long.hashCode(next(0));
    }

    @Override
    public String toString() {
        return cardinality() + " deleted rows";
    }
}
