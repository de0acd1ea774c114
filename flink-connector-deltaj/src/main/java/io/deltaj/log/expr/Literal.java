package io.deltaj.log.expr;

import io.deltaj.common.Internal;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.PrimitiveType;

import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;

/**
 * A constant, in the Java class that {@link DataType} lists for its type. A bare NULL has the type
 * void.
 */
@Internal
public record Literal(@Nullable Object value, DataType type) implements Expression {
    private static final Map<Class<?>, PrimitiveType> TYPES =
            Map.ofEntries(
                    Map.entry(Boolean.class, PrimitiveType.BOOLEAN),
                    Map.entry(Byte.class, PrimitiveType.BYTE),
                    Map.entry(Short.class, PrimitiveType.SHORT),
                    Map.entry(Integer.class, PrimitiveType.INTEGER),
                    Map.entry(Long.class, PrimitiveType.LONG),
                    Map.entry(Float.class, PrimitiveType.FLOAT),
                    Map.entry(Double.class, PrimitiveType.DOUBLE),
                    Map.entry(String.class, PrimitiveType.STRING),
                    Map.entry(byte[].class, PrimitiveType.BINARY),
                    Map.entry(LocalDate.class, PrimitiveType.DATE),
                    Map.entry(Instant.class, PrimitiveType.TIMESTAMP),
                    Map.entry(LocalDateTime.class, PrimitiveType.TIMESTAMP_NTZ));

    /** Creates a literal whose type is inferred from the Java class of the value. */
    static Literal of(@Nullable Object value) {
        if (value == null) {
            return new Literal(null, PrimitiveType.VOID);
        }
        if (value instanceof BigDecimal decimal) {
            return decimal(decimal);
        }
        PrimitiveType type = TYPES.get(value.getClass());
        if (type == null) {
            throw new IllegalArgumentException(
                    "A %s cannot be a literal. Use a boxed primitive, String, byte[], BigDecimal, LocalDate, Instant or LocalDateTime."
                            .formatted(value.getClass().getName()));
        }
        if (value instanceof TemporalAccessor time
                && time.isSupported(ChronoField.NANO_OF_SECOND)
                && time.get(ChronoField.NANO_OF_SECOND) % 1000 != 0) {
            throw new IllegalArgumentException(
                    "The time %s is finer than Delta's microseconds. Use truncatedTo(ChronoUnit.MICROS)."
                            .formatted(value));
        }
        return new Literal(value instanceof byte[] bytes ? bytes.clone() : value, type);
    }

    private static Literal decimal(BigDecimal value) {
        int scale = Math.max(value.scale(), 0);
        long precision = Math.max((long) value.precision() - value.scale(), 0) + scale;
        if (precision > DecimalType.MAX_PRECISION) {
            throw new IllegalArgumentException(
                    "The number %s has more than 38 digits.".formatted(value));
        }
        return new Literal(
                value.setScale(scale), new DecimalType((int) Math.max(precision, 1), scale));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Literal that
                && type.equals(that.type)
                && Objects.deepEquals(value, that.value);
    }

    @Override
    public int hashCode() {
        return Arrays.deepHashCode(new @Nullable Object[] {value, type});
    }

    @Override
    public String toString() {
        return SqlText.print(this);
    }
}
