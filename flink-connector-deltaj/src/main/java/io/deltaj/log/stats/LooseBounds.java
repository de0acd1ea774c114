package io.deltaj.log.stats;

import io.deltaj.log.expr.Values;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.StructField;

import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;

/**
 * Widens the bounds in the log to allow for the truncation and rounding that other engines are
 * known to apply.
 */
final class LooseBounds {
    /** The significant digits that survive a writer which prints decimals as doubles. */
    private static final int DOUBLE_DIGITS = 15;

    /** Maxima are truncated to milliseconds. */
    private static final long TRUNCATED_NANOS = 999_000;

    /** Until 1972 zones had offsets with seconds, which Spark used to leave out of the text. */
    private static final Instant WHOLE_MINUTE_OFFSETS = Instant.parse("1972-01-08T00:00:00Z");

    private static final int USUAL_PREFIX_LENGTH = 32;

    private final int prefixLength;

    LooseBounds(int tablePrefixLength) {
        prefixLength = Math.min(tablePrefixLength, USUAL_PREFIX_LENGTH);
    }

    ColumnStats loosen(ColumnStats stats, StructField field) {
        if (field.metadata().containsKey(FieldKeys.COLLATIONS)) {
            return ColumnStats.unbounded(stats.nullCount());
        }
        return new ColumnStats(
                widen(stats.min(), field, -1),
                widen(stats.max(), field, 1),
                stats.nullCount(),
                stats.mayHaveNaN());
    }

    private @Nullable Object widen(@Nullable Object bound, StructField field, int direction) {
        if (bound instanceof String text) {
            return text(text, direction > 0);
        }
        if (bound instanceof Instant time) {
            long seconds = time.isBefore(WHOLE_MINUTE_OFFSETS) ? 60L * direction : 0;
            return time.plusSeconds(seconds).plusNanos(direction > 0 ? TRUNCATED_NANOS : 0);
        }
        if (bound instanceof LocalDateTime time && direction > 0) {
            return time.plusNanos(TRUNCATED_NANOS);
        }
        if (bound instanceof BigDecimal number
                && ((DecimalType) field.type()).precision() > DOUBLE_DIGITS) {
            BigDecimal error = number.abs().movePointLeft(DOUBLE_DIGITS);
            return direction > 0 ? number.add(error) : number.subtract(error);
        }
        if (bound instanceof Double number
                && field.metadata().containsKey(FieldKeys.TYPE_CHANGES)) {
            // The file may hold floats, and the text 1.1 then means 1.100000023841858.
            float narrow = number.floatValue();
            return (double) (direction > 0 ? Math.nextUp(narrow) : Math.nextDown(narrow));
        }
        return bound;
    }

    /**
     * Widens a string bound. A writer may have truncated it, even inside a surrogate pair, and
     * appended nothing or a marker character that sorts too low. If it ends in a marker, its last
     * two chars are unreliable.
     */
    private @Nullable String text(String bound, boolean upper) {
        if (bound.length() < prefixLength) {
            return bound;
        }
        boolean marked = bound.endsWith("\uFFFD") || bound.endsWith("?");
        int end = Math.max(0, bound.length() - (marked ? 2 : 0));
        if (end > 0 && Character.isHighSurrogate(bound.charAt(end - 1))) {
            end--;
        }
        return upper ? Values.abovePrefix(bound.substring(0, end)) : bound.substring(0, end);
    }
}
