package io.deltaj.log.stats;

import io.deltaj.common.Internal;
import io.deltaj.log.expr.TypeRules;
import io.deltaj.log.expr.Values;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.VectorValues;
import io.deltaj.parquet.LeafStats;

import org.jspecify.annotations.Nullable;

/**
 * The statistics of one column in a file or row group. A bound is null if it is unknown.
 *
 * @param nullCount -1 if unknown
 * @param mayHaveNaN false only if certainly no value is NaN; the bounds exclude NaN
 */
@Internal
public record ColumnStats(
        @Nullable Object min, @Nullable Object max, long nullCount, boolean mayHaveNaN) {
    static final ColumnStats UNKNOWN = unbounded(-1);

    private static final char REPLACEMENT = '\uFFFD';

    static ColumnStats unbounded(long nullCount) {
        return new ColumnStats(null, null, nullCount, true);
    }

    /** Converts Parquet's statistics, whose bounds leave NaN out. */
    static ColumnStats of(LeafStats leaf, DataType type) {
        if (!TypeRules.isAtomic(type)) {
            return unbounded(leaf.nullCount());
        }
        Object min = leaf.min() == null ? null : VectorValues.fromStored(type, leaf.min());
        Object max = leaf.max() == null ? null : VectorValues.fromStored(type, leaf.max());
        // Bytes that are not UTF-8 were decoded to U+FFFD, so only the text before it is exact.
        if (min instanceof String text && text.indexOf(REPLACEMENT) >= 0) {
            min = text.substring(0, text.indexOf(REPLACEMENT));
        }
        if (max instanceof String text && text.indexOf(REPLACEMENT) >= 0) {
            max = Values.abovePrefix(text.substring(0, text.indexOf(REPLACEMENT)));
        }
        return new ColumnStats(min, max, leaf.nullCount(), leaf.mayHaveNaN());
    }
}
