package io.deltaj.flink.sync.debezium;

import org.apache.flink.table.types.logical.DecimalType;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Objects;

/** Chooses a type that holds a JSON value exactly. */
final class InferredTypes {
    /** A string as it is, and any other value as JSON. */
    private static final JsonConversion TEXT =
            JsonConversion.ofText(
                    json -> json instanceof String text ? text : JsonTree.write(json));

    private static final JsonConversion TEXTS = JsonConversion.arrayOf(TEXT);
    private static final JsonConversion BOOLEANS = JsonConversion.arrayOf(JsonConversion.BOOLEAN);
    private static final JsonConversion BIGINTS = JsonConversion.arrayOf(JsonConversion.BIGINT);
    private static final JsonConversion DOUBLES = JsonConversion.arrayOf(JsonConversion.DOUBLE);

    /** Delta widens a BIGINT only to a DECIMAL with this many digits before the point. */
    private static final int WHOLE_DIGITS = 20;

    private static final int FRACTION_DIGITS = DecimalType.MAX_PRECISION - WHOLE_DIGITS;

    /** A double keeps every number of up to this many digits. */
    private static final int SAFE_DIGITS = 15;

    /** Java prints a double with up to this many digits. */
    private static final int PRINTED_DIGITS = 18;

    private InferredTypes() {}

    static JsonConversion of(Object json) {
        if (json instanceof Long) {
            return JsonConversion.BIGINT;
        } else if (json instanceof Boolean) {
            return JsonConversion.BOOLEAN;
        } else if (json instanceof JsonNumber number) {
            return isFraction(number) && isDouble(number)
                    ? JsonConversion.DOUBLE
                    : decimal(List.of(number));
        }
        return json instanceof List<?> elements ? array(elements) : TEXT;
    }

    /** Whether a value is an array without an element that tells its type. */
    static boolean fitsEveryArray(Object json) {
        return json instanceof List<?> elements && elements.stream().allMatch(Objects::isNull);
    }

    private static JsonConversion array(List<?> elements) {
        List<?> values = elements.stream().filter(Objects::nonNull).toList();
        if (values.isEmpty()) {
            return TEXTS;
        } else if (values.stream().allMatch(Long.class::isInstance)) {
            return BIGINTS;
        } else if (values.stream().allMatch(Boolean.class::isInstance)) {
            return BOOLEANS;
        } else if (!values.stream().allMatch(v -> v instanceof Long || v instanceof JsonNumber)) {
            return TEXTS;
        }
        return values.stream().allMatch(InferredTypes::isDouble)
                ? DOUBLES
                : JsonConversion.arrayOf(decimal(values));
    }

    private static boolean isFraction(JsonNumber number) {
        String text = number.text();
        return text.indexOf('.') >= 0 || text.indexOf('E') >= 0 || text.indexOf('e') >= 0;
    }

    /** Whether the nearest double gives the same digits back. */
    private static boolean isDouble(Object json) {
        BigDecimal exact = ConnectDecimals.exact(json, 0);
        if (exact.signum() == 0) {
            return true;
        }
        double near = exact.doubleValue();
        if (Double.isInfinite(near)) {
            return false;
        }
        if (exact.precision() <= SAFE_DIGITS && Math.abs(near) >= Double.MIN_NORMAL) {
            return true;
        }
        // Java's versions print some doubles differently, so the sender's digits may not be ours.
        return BigDecimal.valueOf(near).compareTo(exact) == 0
                || (exact.precision() <= PRINTED_DIGITS
                        && new BigDecimal(near)
                                        .round(new MathContext(exact.precision()))
                                        .compareTo(exact)
                                == 0);
    }

    private static JsonConversion decimal(List<?> numbers) {
        int whole = 0;
        int scale = 0;
        for (Object json : numbers) {
            BigDecimal number = ConnectDecimals.exact(json, 0);
            whole = Math.max(whole, number.precision() - number.scale());
            scale = Math.max(scale, number.scale());
        }
        if (whole + scale > DecimalType.MAX_PRECISION) {
            return TEXT;
        }
        if (whole <= WHOLE_DIGITS && scale <= FRACTION_DIGITS) {
            whole = WHOLE_DIGITS;
            scale = scale == 0 ? 0 : FRACTION_DIGITS;
        }
        return ConnectDecimals.decimal(
                whole + scale, scale, json -> ConnectDecimals.exact(json, 0));
    }
}
