package io.deltaj.parquet.write;

import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.LeafStats;

import org.jspecify.annotations.Nullable;

/** The exact range of some values, in their vector's form and without NaN. */
record Bounds(@Nullable Object min, @Nullable Object max, long nanCount) {
    static final Bounds NONE = new Bounds(null, null, 0);

    Bounds merge(Bounds other, FieldType type) {
        return new Bounds(
                extreme(min, other.min, -1, type),
                extreme(max, other.max, 1, type),
                nanCount + other.nanCount);
    }

    private static @Nullable Object extreme(
            @Nullable Object a, @Nullable Object b, int direction, FieldType type) {
        if (a == null || b == null) {
            return a == null ? b : a;
        }
        return Integer.signum(LeafStats.compare(b, a, type)) == direction ? b : a;
    }

    LeafStats toStats(long nullCount) {
        return new LeafStats(min, max, nullCount, nanCount > 0);
    }

    /** Returns the bytes held by bounds of variable length. */
    long memorySize() {
        return min instanceof byte[] low && max instanceof byte[] high
                ? (long) low.length + high.length
                : 0;
    }
}
