package io.deltaj.e2e.turns;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A column type, its name in each engine, and the values that are most likely to go wrong. */
enum ColumnType {
    BOOLEAN("BOOLEAN", "BOOLEAN", true, false),
    SMALLINT("SMALLINT", "SMALLINT", (short) 0, (short) -7, Short.MAX_VALUE),
    INT("INT", "INT", 0, -7, 42, Integer.MIN_VALUE, Integer.MAX_VALUE),
    BIGINT("BIGINT", "BIGINT", 0L, -7L, (1L << 53) + 1, Long.MIN_VALUE, Long.MAX_VALUE),
    FLOAT("FLOAT", "FLOAT", 0f, 0.1f, -1.5f, 1e10f, Float.NaN, Float.NEGATIVE_INFINITY),
    DOUBLE("DOUBLE", "DOUBLE", 0d, 0.1, -1.5, 1e7, 1e-300, Double.NaN, Double.POSITIVE_INFINITY),
    MONEY("DECIMAL(9, 2)", "DECIMAL(9, 2)", decimals(2, "0", "-0.01", "100", "9999999.99")),
    DECIMAL(
            "DECIMAL(38, 18)",
            "DECIMAL(38, 18)",
            decimals(18, "0", "1e-18", "-1.5", "12345678901234567890.123456789012345678")),
    STRING("STRING", "STRING", Awkward.STRINGS.toArray()),
    BYTES(
            "BYTES",
            "BINARY",
            new byte[0],
            new byte[] {1, 127},
            "a/b c".getBytes(UTF_8),
            "ü".getBytes(UTF_8)),
    DATE(
            "DATE",
            "DATE",
            LocalDate.of(1, 1, 1),
            LocalDate.of(1969, 12, 31),
            LocalDate.of(2024, 2, 29),
            LocalDate.of(9999, 12, 31)),
    INSTANT(
            "TIMESTAMP_LTZ(6)",
            "TIMESTAMP",
            Instant.EPOCH,
            Instant.parse("1969-12-31T23:59:59.999999Z"),
            Instant.parse("2025-03-30T02:30:00.000001Z"),
            Instant.parse("2025-03-30T02:30:00.120Z"),
            Instant.parse("9999-12-31T23:59:59.999999Z")),
    LOCAL_TIME(
            "TIMESTAMP(6)",
            "TIMESTAMP_NTZ",
            LocalDateTime.parse("1969-12-31T23:59:59.999999"),
            LocalDateTime.parse("2025-03-30T02:30:00"),
            LocalDateTime.parse("2025-03-30T02:30:00.000900"),
            LocalDateTime.parse("2025-03-30T02:30:00.120")),
    ARRAY("ARRAY<STRING>", "ARRAY<STRING>", List.of(""), Arrays.asList("Zürich", null, "it's")),
    MAP("MAP<STRING, INT>", "MAP<STRING, INT>", Map.of("", 0), Map.of("a.b", -7)),
    ROW(
            "ROW<`größe` INT, `a.b` STRING>",
            "STRUCT<`größe`: INT, `a.b`: STRING>",
            List.of(42, "日本語"),
            Arrays.asList(null, null));

    final String flinkName;
    final String sparkName;
    final List<Object> values;

    ColumnType(String flinkName, String sparkName, Object... values) {
        this.flinkName = flinkName;
        this.sparkName = sparkName;
        this.values = List.of(values);
    }

    private static Object[] decimals(int scale, String... numbers) {
        return Arrays.stream(numbers).map(text -> new BigDecimal(text).setScale(scale)).toArray();
    }

    boolean isNested() {
        return this == ARRAY || this == MAP || this == ROW;
    }

    /** Returns a type that Delta's type widening allows this one to become. */
    Optional<ColumnType> wider() {
        return Optional.ofNullable(
                switch (this) {
                    case SMALLINT -> INT;
                    case INT -> BIGINT;
                    case FLOAT -> DOUBLE;
                    case BIGINT, MONEY -> DECIMAL;
                    case DATE -> LOCAL_TIME;
                    default -> null;
                });
    }

    /** Converts a value of the next narrower type to this one. */
    Object widen(Object value) {
        if (value == null) {
            return null;
        }
        return switch (this) {
            case INT -> ((Number) value).intValue();
            case BIGINT -> ((Number) value).longValue();
            case DOUBLE -> ((Number) value).doubleValue();
            case DECIMAL -> new BigDecimal(value.toString()).setScale(18);
            case LOCAL_TIME -> ((LocalDate) value).atStartOfDay();
            default -> throw new IllegalArgumentException("No type widens to " + this);
        };
    }

    /** Orders two values of one type that is not nested. Both engines order strings by bytes. */
    @SuppressWarnings("unchecked")
    static int compare(Object one, Object other) {
        if (one instanceof String text) {
            return compare(text.getBytes(UTF_8), ((String) other).getBytes(UTF_8));
        }
        return one instanceof byte[] bytes
                ? Arrays.compareUnsigned(bytes, (byte[]) other)
                : ((Comparable<Object>) one).compareTo(other);
    }
}
