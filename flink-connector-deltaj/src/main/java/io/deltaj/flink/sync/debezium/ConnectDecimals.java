package io.deltaj.flink.sync.debezium;

import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.types.logical.DecimalType;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Map;
import java.util.function.Function;

/** Reads exact numbers. Those that no DECIMAL can hold are stored as plain text. */
final class ConnectDecimals {
    /** A number whose scale comes with each value, as PostgreSQL's NUMERIC without a precision. */
    static final JsonConversion VARIABLE =
            JsonConversion.ofText(
                    json -> {
                        if (!(json instanceof Map<?, ?> parts)
                                || !(parts.get("scale") instanceof Long scale)
                                || !(parts.get("value") instanceof String digits)) {
                            throw BadEvent.expected("a scale and a value");
                        }
                        return exact(digits, (int) JsonConversion.integer(scale, 32))
                                .toPlainString();
                    });

    /** MySQL's BIGINT UNSIGNED under {@code bigint.unsigned.handling.mode} = {@code long}. */
    static final JsonConversion UNSIGNED =
            decimal(
                    20,
                    0,
                    json -> new BigDecimal(Long.toUnsignedString(JsonConversion.integer(json))));

    private ConnectDecimals() {}

    /** Returns the reader of Connect's Decimal, whose precision is 0 if it is not declared. */
    static JsonConversion fixed(int precision, int scale) {
        // PostgreSQL and Oracle allow a negative scale, and one above the precision.
        long digits =
                precision <= 0
                        ? Math.max(DecimalType.MAX_PRECISION, scale)
                        : Math.max((long) precision - Math.min(scale, 0), scale);
        return digits > DecimalType.MAX_PRECISION
                ? JsonConversion.ofText(json -> exact(json, scale).toPlainString())
                : decimal((int) digits, Math.max(scale, 0), json -> exact(json, scale));
    }

    static JsonConversion decimal(int precision, int scale, Function<Object, BigDecimal> reader) {
        DecimalType type = new DecimalType(precision, scale);
        return new JsonConversion(
                type,
                json -> {
                    BigDecimal number = reader.apply(json);
                    DecimalData stored = DecimalData.fromBigDecimal(number, precision, scale);
                    if (stored == null || stored.toBigDecimal().compareTo(number) != 0) {
                        throw BadEvent.unstorable("a number that does not fit " + type);
                    }
                    return stored;
                });
    }

    /** Reads both of JsonConverter's {@code decimal.format}s: a number, or unscaled Base64. */
    static BigDecimal exact(Object json, int scale) {
        if (json instanceof Long number) {
            return BigDecimal.valueOf(number);
        }
        if (json instanceof JsonNumber number) {
            return number.exact();
        }
        byte[] unscaled = JsonConversion.bytes(json);
        if (unscaled.length == 0) {
            throw BadEvent.expected("a decimal");
        }
        if (unscaled.length > JsonNumber.MAX_DIGITS / 2) {
            throw JsonNumber.tooLong();
        }
        return JsonNumber.bounded(new BigDecimal(new BigInteger(unscaled), scale));
    }
}
