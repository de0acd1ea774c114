package io.deltaj.log.expr;

import io.deltaj.common.Internal;
import io.deltaj.log.schema.DataType;

import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;

/** Compares and casts values, each in the Java class that {@link DataType} lists for its type. */
@Internal
public final class Values {
    private Values() {}

    /**
     * Orders two values of one class as Spark does: strings by their UTF-8 bytes, NaN equal to
     * itself and above everything else, and the two zeros equal.
     */
    @SuppressWarnings("unchecked")
    public static int compare(Object left, Object right) {
        if (left instanceof String text) {
            return compareText(text, (String) right);
        }
        if (left instanceof Double || left instanceof Float) {
            // Adding zero turns -0.0 into 0.0.
            return Double.compare(
                    ((Number) left).doubleValue() + 0.0, ((Number) right).doubleValue() + 0.0);
        }
        if (left instanceof byte[] bytes) {
            return Arrays.compareUnsigned(bytes, (byte[]) right);
        }
        return ((Comparable<Object>) left).compareTo(right);
    }

    /**
     * Converts a value as Spark's ANSI mode does in UTC.
     *
     * @throws IllegalArgumentException if the value is malformed or out of the type's range
     */
    public static @Nullable Object cast(@Nullable Object value, DataType type) {
        return cast(value, type, ZoneOffset.UTC);
    }

    /** Converts a value as Spark does in a session with this time zone. */
    public static @Nullable Object cast(@Nullable Object value, DataType type, ZoneId zone) {
        return value == null ? null : ValueConversions.cast(value, type, zone);
    }

    public static boolean isNaN(@Nullable Object value) {
        return (value instanceof Double || value instanceof Float)
                && Double.isNaN(((Number) value).doubleValue());
    }

    /**
     * Returns a string that sorts above every string with this prefix, or null if there is none.
     */
    public static @Nullable String abovePrefix(String prefix) {
        for (int end = prefix.length(); end > 0; ) {
            int last = prefix.codePointBefore(end);
            end -= Character.charCount(last);
            if (last < Character.MAX_CODE_POINT && Character.getType(last) != Character.SURROGATE) {
                int next = last + 1 == Character.MIN_SURROGATE ? 0xE000 : last + 1;
                return prefix.substring(0, end) + Character.toString(next);
            }
        }
        return null;
    }

    private static int compareText(String left, String right) {
        int shared = Math.min(left.length(), right.length());
        for (int i = 0; i < shared; i++) {
            char a = left.charAt(i);
            char b = right.charAt(i);
            if (a != b) {
                return rank(a) - rank(b);
            }
        }
        return left.length() - right.length();
    }

    /** A surrogate is part of a code point above every char, so it sorts last. */
    private static int rank(char c) {
        return Character.isSurrogate(c) ? c + 0x10000 : c;
    }
}
