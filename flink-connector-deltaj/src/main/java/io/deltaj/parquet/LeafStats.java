package io.deltaj.parquet;

import io.deltaj.common.Internal;

import org.jspecify.annotations.Nullable;

import java.math.BigInteger;
import java.util.Arrays;

/**
 * The statistics of a primitive column in a file or row group.
 *
 * <p>Bounds have the form of the column's vector: Boolean, Integer, Long, Float, Double or byte[].
 * They leave NaN out, order -0.0 below 0.0, and order strings and binaries by unsigned bytes. They
 * are null if unknown or if there is no value. A writer's bounds are exact; a row group's may be
 * wider than its values.
 *
 * @param nullCount the rows where the column or a struct around it is null; -1 if unknown
 * @param mayHaveNaN from a writer, whether a NaN was written
 */
@Internal
public record LeafStats(
        @Nullable Object min, @Nullable Object max, long nullCount, boolean mayHaveNaN) {

    /** Orders two bounds of a column. */
    @SuppressWarnings("unchecked")
    public static int compare(Object a, Object b, FieldType type) {
        if (a instanceof byte[] left && b instanceof byte[] right) {
            return type instanceof FieldType.Decimal
                    ? new BigInteger(left).compareTo(new BigInteger(right))
                    : Arrays.compareUnsigned(left, right);
        }
        return ((Comparable<Object>) a).compareTo(b);
    }
}
