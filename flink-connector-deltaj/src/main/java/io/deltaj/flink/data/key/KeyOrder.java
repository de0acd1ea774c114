package io.deltaj.flink.data.key;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.parquet.LittleEndian;

import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Gives the values of a key column, from {@link KeyEncoder} or from statistics, their {@link
 * Ordinal}. Only ordinals from equal orders can be compared.
 *
 * @param column the physical name
 * @param scale of a decimal
 */
record KeyOrder(String column, Kind kind, int scale) {
    private static final BigInteger DECIMAL_LIMIT = BigInteger.TEN.pow(DecimalType.MAX_PRECISION);

    /** A family of types whose values have the same ordinals. */
    enum Kind {
        INTEGRAL,
        FLOATING,
        DECIMAL,
        TIME,
        BYTES
    }

    /** Returns the order of each column, or no orders at all if the table lacks one. */
    static List<KeyOrder> of(PrimaryKey key, Metadata metadata) {
        List<KeyOrder> orders = new ArrayList<>();
        for (StructField field : key.fieldsIn(metadata.schema()).orElse(List.of())) {
            String name = metadata.columns().physicalName(field);
            if (field.type() instanceof DecimalType decimal) {
                orders.add(new KeyOrder(name, Kind.DECIMAL, decimal.scale()));
                continue;
            }
            Kind kind = field.type() instanceof PrimitiveType type ? kind(type) : null;
            if (kind == null) {
                return List.of();
            }
            orders.add(new KeyOrder(name, kind, 0));
        }
        return List.copyOf(orders);
    }

    private static @Nullable Kind kind(PrimitiveType type) {
        return switch (type) {
            case BOOLEAN, BYTE, SHORT, INTEGER, LONG -> Kind.INTEGRAL;
            case FLOAT, DOUBLE -> Kind.FLOATING;
            case DATE, TIMESTAMP, TIMESTAMP_NTZ -> Kind.TIME;
            case STRING, BINARY -> Kind.BYTES;
            case VARIANT, VOID -> null;
        };
    }

    /**
     * Reads the encoded value at {@code at}, and returns where the next one starts. A value that
     * statistics do not cover, such as NaN, leaves the ordinal unknown.
     */
    int read(byte[] encoded, int at, Ordinal out) {
        if (kind == Kind.BYTES) {
            int length = LittleEndian.getInt(encoded, at);
            out.setBytes(encoded, at + Integer.BYTES, length);
            return at + Integer.BYTES + length;
        } else if (kind == Kind.TIME) {
            long micros = LittleEndian.get(encoded, at + Long.BYTES, Short.BYTES);
            out.set(LittleEndian.getLong(encoded, at), micros);
            return at + Long.BYTES + Short.BYTES;
        } else if (encoded[at] == KeyEncoder.DECIMAL) {
            setDecimal(KeyEncoder.decimalAt(encoded, at), out);
            return KeyEncoder.endOfDecimal(encoded, at);
        }
        long bits = LittleEndian.getLong(encoded, at + 1);
        if (encoded[at] == KeyEncoder.FLOATING) {
            setFloating(Double.longBitsToDouble(bits), out);
        } else if (kind == Kind.INTEGRAL) {
            out.set(bits);
        } else if (kind == Kind.FLOATING) {
            setFloating((double) bits, out);
        } else {
            setDecimal(BigDecimal.valueOf(bits), out);
        }
        return at + 1 + Long.BYTES;
    }

    /** Returns the ordinal of a minimum or, if {@code upper}, of a maximum. */
    Ordinal ofBound(@Nullable Object bound, boolean upper) {
        Ordinal out = new Ordinal();
        if (bound instanceof String text) {
            setText(text, upper, out);
        } else if (bound instanceof byte[] bytes) {
            out.setBytes(bytes, 0, bytes.length);
        } else if (bound instanceof BigDecimal decimal) {
            setDecimal(decimal, out);
        } else if (bound instanceof Number number && kind == Kind.FLOATING) {
            setFloating(number.doubleValue(), out);
        } else if (bound instanceof Number number) {
            out.set(number.longValue());
        } else if (bound instanceof Boolean flag) {
            out.set(flag ? 1 : 0);
        } else if (bound instanceof LocalDate date) {
            setTime(date.atStartOfDay().toInstant(ZoneOffset.UTC), out);
        } else if (bound instanceof LocalDateTime time) {
            setTime(time.toInstant(ZoneOffset.UTC), out);
        } else if (bound instanceof Instant time) {
            setTime(time, out);
        }
        return out;
    }

    /** A bound is exact only up to a character that stands for bytes which are not UTF-8. */
    private static void setText(String text, boolean upper, Ordinal out) {
        int end = 0;
        while (end < text.length() && isExact(text.codePointAt(end))) {
            end = text.offsetByCodePoints(end, 1);
        }
        byte[] bytes = text.substring(0, end).getBytes(UTF_8);
        if (upper && end < text.length() && bytes.length < Ordinal.MAX_BYTES) {
            int exact = bytes.length;
            bytes = Arrays.copyOf(bytes, Ordinal.MAX_BYTES);
            Arrays.fill(bytes, exact, bytes.length, (byte) -1);
        }
        out.setBytes(bytes, 0, bytes.length);
    }

    private static boolean isExact(int codePoint) {
        return codePoint != '\uFFFD' && Character.getType(codePoint) != Character.SURROGATE;
    }

    private static void setTime(Instant time, Ordinal out) {
        out.set(time.toEpochMilli(), time.get(ChronoField.MICRO_OF_SECOND) % 1000);
    }

    private void setFloating(double value, Ordinal out) {
        if (kind != Kind.FLOATING || Double.isNaN(value)) {
            out.setUnknown();
        } else {
            long bits = value == 0 ? 0 : Double.doubleToLongBits(value);
            out.set(bits < 0 ? bits ^ Long.MAX_VALUE : bits);
        }
    }

    private void setDecimal(BigDecimal value, Ordinal out) {
        if (kind != Kind.DECIMAL) {
            out.setUnknown();
        } else {
            BigInteger exact = value.setScale(scale, RoundingMode.FLOOR).unscaledValue();
            BigInteger unscaled = exact.min(DECIMAL_LIMIT).max(DECIMAL_LIMIT.negate());
            out.set(unscaled.shiftRight(Long.SIZE).longValue(), unscaled.longValue());
        }
    }
}
