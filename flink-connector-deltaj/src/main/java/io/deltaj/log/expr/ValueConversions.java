package io.deltaj.log.expr;

import static io.deltaj.log.schema.PrimitiveType.BOOLEAN;
import static io.deltaj.log.schema.PrimitiveType.STRING;
import static io.deltaj.log.schema.PrimitiveType.TIMESTAMP;
import static io.deltaj.log.schema.PrimitiveType.VOID;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.PrimitiveType;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.Locale;

/** Spark's ANSI casts. A value that does not fit is an error, and never wraps around. */
final class ValueConversions {
    private static final int MAX_NUMBER_LENGTH = 1000;

    private ValueConversions() {}

    static boolean isPossible(DataType from, DataType to) {
        if (from.equals(to) || from == VOID) {
            return true;
        }
        if (!TypeRules.isAtomic(from) || !TypeRules.isAtomic(to)) {
            return false;
        }
        boolean fromNumber = TypeRules.isNumeric(from);
        boolean toNumber = TypeRules.isNumeric(to);
        return from == STRING
                || to == STRING
                || (fromNumber && (toNumber || to == BOOLEAN || to == TIMESTAMP))
                || (toNumber && (from == BOOLEAN || from == TIMESTAMP))
                || (TypeRules.isTemporal(from) && TypeRules.isTemporal(to));
    }

    static Object cast(Object value, DataType type, ZoneId zone) {
        try {
            if (type instanceof DecimalType decimal) {
                return fit(toDecimal(value), decimal);
            }
            return type instanceof PrimitiveType primitive ? cast(value, primitive, zone) : value;
        } catch (ArithmeticException
                | NumberFormatException
                | DateTimeException
                | ClassCastException e) {
            throw new IllegalArgumentException(
                    "The value '%s' is not a valid %s.".formatted(toText(value, zone), type));
        }
    }

    private static Object cast(Object value, PrimitiveType type, ZoneId zone) {
        return switch (type) {
            case BOOLEAN -> toBoolean(value);
            case BYTE -> (byte) inRange(toLong(value), Byte.MIN_VALUE, Byte.MAX_VALUE);
            case SHORT -> (short) inRange(toLong(value), Short.MIN_VALUE, Short.MAX_VALUE);
            case INTEGER -> Math.toIntExact(toLong(value));
            case LONG -> toLong(value);
            case FLOAT ->
                    value instanceof String text
                            ? Float.parseFloat(floatingText(text))
                            : toNumber(value).floatValue();
            case DOUBLE ->
                    value instanceof String text
                            ? Double.parseDouble(floatingText(text))
                            : toNumber(value).doubleValue();
            case STRING -> toText(value, zone);
            case BINARY -> value instanceof String text ? text.getBytes(UTF_8) : (byte[]) value;
            case DATE ->
                    value instanceof String text
                            ? TimeText.parseDate(text)
                            : toLocal(value, zone).toLocalDate();
            case TIMESTAMP -> toInstant(value, zone);
            case TIMESTAMP_NTZ -> toLocal(value, zone);
            case VARIANT, VOID -> throw new ClassCastException();
        };
    }

    /** Rounds half up to the type's scale. */
    static BigDecimal fit(BigDecimal value, DecimalType type) {
        // Check the magnitude first, because rescaling would expand all digits of 1e999999999.
        long integerDigits = (long) value.precision() - value.scale();
        if (value.signum() == 0 || integerDigits < -type.scale() - 1) {
            return BigDecimal.valueOf(0, type.scale());
        }
        if (integerDigits <= type.precision() - type.scale()) {
            BigDecimal rounded = value.setScale(type.scale(), RoundingMode.HALF_UP);
            if (rounded.precision() <= type.precision()) {
                return rounded;
            }
        }
        throw new ArithmeticException(value + " does not fit " + type);
    }

    static BigDecimal toDecimal(Object value) {
        if (value instanceof String text) {
            if (text.length() > MAX_NUMBER_LENGTH) {
                throw new NumberFormatException("too long");
            }
            return new BigDecimal(ascii(text));
        }
        Number number = toNumber(value);
        if (number instanceof BigDecimal decimal) {
            return decimal;
        }
        return number instanceof Double || number instanceof Float
                ? BigDecimal.valueOf(number.doubleValue())
                : BigDecimal.valueOf(number.longValue());
    }

    private static LocalDateTime toLocal(Object value, ZoneId zone) {
        if (value instanceof String text) {
            return TimeText.parseLocal(text);
        }
        if (value instanceof Instant instant) {
            return LocalDateTime.ofInstant(instant, zone);
        }
        return value instanceof LocalDate date ? date.atStartOfDay() : (LocalDateTime) value;
    }

    private static Instant toInstant(Object value, ZoneId zone) {
        if (value instanceof Instant instant) {
            return instant;
        }
        if (value instanceof String text) {
            return TimeText.parseInstant(text, zone);
        }
        if (value instanceof Number seconds) {
            long micros =
                    seconds instanceof Double || seconds instanceof Float
                            ? toLong(seconds.doubleValue() * 1e6)
                            : toLong(toDecimal(seconds).movePointRight(6));
            return Instant.ofEpochSecond(micros / 1_000_000, micros % 1_000_000 * 1000);
        }
        return toLocal(value, zone).atZone(zone).toInstant();
    }

    private static Number toNumber(Object value) {
        if (value instanceof Boolean flag) {
            return flag ? 1 : 0;
        }
        if (value instanceof Instant instant) {
            return BigDecimal.valueOf(instant.getEpochSecond())
                    .add(BigDecimal.valueOf(instant.getNano(), 9));
        }
        return (Number) value;
    }

    private static long toLong(Object value) {
        if (value instanceof String text) {
            return Long.parseLong(ascii(text));
        }
        if (value instanceof Instant instant) {
            return instant.getEpochSecond();
        }
        Number number = toNumber(value);
        if (number instanceof BigDecimal decimal) {
            return decimal.toBigInteger().longValueExact();
        }
        if (!(Math.abs(number.doubleValue()) <= 0x1p63)) {
            throw new ArithmeticException("overflow");
        }
        return number.longValue();
    }

    private static long inRange(long value, long min, long max) {
        if (value < min || value > max) {
            throw new ArithmeticException("overflow");
        }
        return value;
    }

    private static boolean toBoolean(Object value) {
        if (!(value instanceof String text)) {
            return toNumber(value).doubleValue() != 0;
        }
        return switch (text.trim().toLowerCase(Locale.ROOT)) {
            case "true", "t", "yes", "y", "1" -> true;
            case "false", "f", "no", "n", "0" -> false;
            default -> throw new NumberFormatException(text);
        };
    }

    private static String floatingText(String text) {
        return switch (text.trim().toLowerCase(Locale.ROOT)) {
            case "inf", "+inf", "infinity", "+infinity" -> "Infinity";
            case "-inf", "-infinity" -> "-Infinity";
            case "nan" -> "NaN";
            default -> text;
        };
    }

    /** Java reads the digits of every script; Spark does not. */
    private static String ascii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) > 0x7F) {
                throw new NumberFormatException(text);
            }
        }
        return text.trim();
    }

    private static String toText(Object value, ZoneId zone) {
        if (value instanceof BigDecimal decimal) {
            return decimal.toPlainString();
        }
        if (value instanceof byte[] bytes) {
            return new String(bytes, UTF_8);
        }
        return value instanceof Instant || value instanceof LocalDateTime
                ? TimeText.format(toLocal(value, zone))
                : value.toString();
    }
}
