package io.deltaj.parquet.write;

import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.FieldType.Simple;

import org.apache.parquet.format.Statistics;
import org.apache.parquet.internal.column.columnindex.BinaryTruncator;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

/** Bounds as footers and column indexes hold them: plain-encoded, and long ones shortened. */
record StoredBounds(byte[] min, byte[] max) {
    static final int INDEX_LENGTH = 64;
    private static final int FOOTER_LENGTH = 256;

    /**
     * Returns null where no bounds may be stored. That includes values with a NaN, which Spark
     * orders above every number and would skip by a maximum that leaves it out.
     */
    static @Nullable StoredBounds of(Leaf leaf, Bounds bounds, int maxLength) {
        Object min = bounds.min();
        Object max = bounds.max();
        if (min == null || max == null || bounds.nanCount() > 0) {
            return null;
        }
        if (!(min instanceof byte[] low && max instanceof byte[] high)) {
            return new StoredBounds(plain(min, -0.0, leaf.width()), plain(max, 0.0, leaf.width()));
        }
        if (low.length <= maxLength && high.length <= maxLength) {
            return new StoredBounds(low, high);
        }
        BinaryTruncator truncator =
                BinaryTruncator.getTruncator(
                        Types.required(PrimitiveTypeName.BINARY)
                                .as(
                                        leaf.type() == Simple.STRING
                                                ? LogicalTypeAnnotation.stringType()
                                                : null)
                                .named("bound"));
        byte[] shortMin =
                truncator.truncateMin(Binary.fromConstantByteArray(low), maxLength).getBytes();
        byte[] shortMax =
                truncator.truncateMax(Binary.fromConstantByteArray(high), maxLength).getBytes();
        return shortMax.length > maxLength ? null : new StoredBounds(shortMin, shortMax);
    }

    /** Encodes a bound. The format requires -0.0 for a zero minimum and 0.0 for a zero maximum. */
    private static byte[] plain(Object value, double zero, int width) {
        long bits;
        if (value instanceof Float single) {
            bits = Float.floatToRawIntBits(single == 0 ? (float) zero : single);
        } else if (value instanceof Double real) {
            bits = Double.doubleToRawLongBits(real == 0 ? zero : real);
        } else if (value instanceof Boolean flag) {
            bits = flag ? 1 : 0;
        } else {
            bits = ((Number) value).longValue();
        }
        ByteSink bytes = new ByteSink();
        bytes.writeLittleEndian(bits, width);
        return bytes.toByteArray();
    }

    static Statistics statistics(Leaf leaf, Bounds bounds, long nullCount) {
        Statistics statistics = new Statistics().setNull_count(nullCount);
        if (leaf.type() == Simple.FLOAT || leaf.type() == Simple.DOUBLE) {
            statistics.setNan_count(bounds.nanCount());
        }
        StoredBounds stored = of(leaf, bounds, FOOTER_LENGTH);
        if (stored != null) {
            statistics.setMin_value(stored.min).setMax_value(stored.max);
            if (bounds.min() instanceof byte[] low && bounds.max() instanceof byte[] high) {
                statistics.setIs_min_value_exact(low.length <= FOOTER_LENGTH);
                statistics.setIs_max_value_exact(high.length <= FOOTER_LENGTH);
            }
        }
        return statistics;
    }
}
