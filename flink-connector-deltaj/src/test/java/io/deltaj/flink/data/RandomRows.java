package io.deltaj.flink.data;

import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Random schemas, and rows of single values that favour the edges of each type. */
record RandomRows(Random random) {
    private static final List<PrimitiveType> PRIMITIVES =
            List.of(PrimitiveType.values()).subList(0, PrimitiveType.values().length - 2);

    StructType struct(int depth) {
        List<StructField> fields = new ArrayList<>();
        for (int i = random.nextInt(5); i >= 0; i--) {
            fields.add(new StructField("f" + i, type(depth), random.nextInt(4) > 0));
        }
        return new StructType(fields);
    }

    DataType type(int depth) {
        return switch (random.nextInt(depth == 0 ? 4 : 7)) {
            case 0 -> {
                int precision = pick(1, 9, 10, 18, 19, 38);
                yield new DecimalType(precision, random.nextInt(precision + 1));
            }
            case 4 -> struct(depth - 1);
            case 5 -> new ArrayType(type(depth - 1), random.nextBoolean());
            case 6 ->
                    new MapType(
                            pick(PrimitiveType.STRING, PrimitiveType.INTEGER, PrimitiveType.DATE),
                            type(depth - 1),
                            random.nextBoolean());
            default -> PRIMITIVES.get(random.nextInt(PRIMITIVES.size()));
        };
    }

    Object value(DataType type, boolean nullable) {
        if (nullable && random.nextInt(5) == 0) {
            return null;
        } else if (type instanceof StructType struct) {
            return struct.fields().stream().map(f -> value(f.type(), f.nullable())).toList();
        } else if (type instanceof ArrayType array) {
            List<Object> elements = new ArrayList<>();
            for (int i = random.nextInt(4); i > 0; i--) {
                elements.add(value(array.elementType(), array.containsNull()));
            }
            return elements;
        } else if (type instanceof MapType map) {
            Map<Object, Object> entries = new LinkedHashMap<>();
            for (int i = random.nextInt(4); i > 0; i--) {
                entries.put(
                        value(map.keyType(), false),
                        value(map.valueType(), map.valueContainsNull()));
            }
            return entries;
        } else if (type instanceof DecimalType decimal) {
            BigInteger limit = BigInteger.TEN.pow(decimal.precision());
            BigInteger digits =
                    pick(limit.subtract(BigInteger.ONE), new BigInteger(130, random).mod(limit));
            return new BigDecimal(pick(digits, digits.negate()), decimal.scale());
        }
        return primitive((PrimitiveType) type);
    }

    private Object primitive(PrimitiveType type) {
        return switch (type) {
            case BOOLEAN -> random.nextBoolean();
            case BYTE -> (byte) random.nextInt();
            case SHORT -> (short) random.nextInt();
            case INTEGER -> pick(Integer.MIN_VALUE, Integer.MAX_VALUE, 0, random.nextInt());
            case LONG -> pick(Long.MIN_VALUE, Long.MAX_VALUE, 0L, random.nextLong());
            case FLOAT -> pick(Float.NaN, Float.NEGATIVE_INFINITY, -0f, 0f, random.nextFloat());
            case DOUBLE -> pick(Double.NaN, Double.POSITIVE_INFINITY, -0d, random.nextGaussian());
            case STRING -> pick("", " a ", "🙂é", "x".repeat(1024), "n" + random.nextInt());
            case BINARY -> {
                byte[] bytes = new byte[pick(0, 3, 8, 1024)];
                random.nextBytes(bytes);
                yield bytes;
            }
            case DATE -> LocalDate.ofInstant(instant(), ZoneOffset.UTC);
            case TIMESTAMP -> instant();
            case TIMESTAMP_NTZ -> LocalDateTime.ofInstant(instant(), ZoneOffset.UTC);
            case VARIANT, VOID -> throw new IllegalArgumentException(type.toString());
        };
    }

    private Instant instant() {
        return pick(
                Instant.parse("0001-01-01T00:00:00Z"),
                Instant.parse("9999-12-31T23:59:59.999999Z"),
                Instant.parse("1969-12-31T23:59:59.999999Z"),
                Instant.ofEpochSecond(random.nextInt(), random.nextInt(1_000_000) * 1000L));
    }

    @SafeVarargs
    private <T> T pick(T... options) {
        return options[random.nextInt(options.length)];
    }
}
