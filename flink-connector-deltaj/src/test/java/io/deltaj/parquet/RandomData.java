package io.deltaj.parquet;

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
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Seeded schemas and rows, in which each column has its own share of nulls and of repeats. */
final class RandomData {
    private static final List<PrimitiveType> PRIMITIVES =
            Arrays.stream(PrimitiveType.values())
                    .filter(type -> type != PrimitiveType.VOID)
                    .toList();
    private static final double[] SPECIAL = {
        Double.NaN, 0.0, -0.0, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
    };
    private static final String[] LETTERS = {"a", "b", "\0", "é", "\uFFFD", "😀", "prefix--"};

    private final Random random;

    RandomData(long seed) {
        this.random = new Random(seed * 0x9E3779B97F4A7C15L);
    }

    StructType schema(int depth) {
        List<StructField> fields = new ArrayList<>();
        for (int i = 0, count = 1 + random.nextInt(2 + depth); i < count; i++) {
            fields.add(new StructField("f" + i, type(depth), random.nextInt(4) > 0));
        }
        return new StructType(fields);
    }

    private DataType type(int depth) {
        return switch (random.nextInt(depth == 0 ? 4 : 8)) {
            case 0, 1, 2 -> PRIMITIVES.get(random.nextInt(PRIMITIVES.size()));
            case 3 -> {
                int precision = 1 + random.nextInt(38);
                yield new DecimalType(precision, random.nextInt(precision + 1));
            }
            case 4, 5 -> new ArrayType(type(depth - 1), random.nextBoolean());
            case 6 ->
                    new MapType(
                            random.nextBoolean() ? PrimitiveType.STRING : PrimitiveType.LONG,
                            type(depth - 1),
                            random.nextBoolean());
            default -> schema(depth - 1);
        };
    }

    List<Object> rows(StructType schema, int count) {
        return Stream.generate(values(schema, false)).limit(count).toList();
    }

    private Supplier<Object> values(DataType type, boolean nullable) {
        double nulls = nullable ? new double[] {0, 0.002, 0.3, 0.3, 0.99}[random.nextInt(5)] : 0;
        Supplier<Object> present = present(type);
        return () -> random.nextDouble() < nulls ? null : present.get();
    }

    private Supplier<Object> present(DataType type) {
        int shortest = random.nextInt(2);
        if (type instanceof StructType struct) {
            List<Supplier<Object>> fields =
                    struct.fields().stream().map(f -> values(f.type(), f.nullable())).toList();
            return () -> fields.stream().map(Supplier::get).toList();
        } else if (type instanceof ArrayType array) {
            Supplier<Object> elements = values(array.elementType(), array.containsNull());
            return () -> Stream.generate(elements).limit(random.nextInt(shortest, 4)).toList();
        } else if (type instanceof MapType map) {
            Supplier<Object> keys = values(map.keyType(), false);
            Supplier<Object> items = values(map.valueType(), map.valueContainsNull());
            return () -> {
                Map<Object, Object> entries = new LinkedHashMap<>();
                for (int i = random.nextInt(shortest, 4); i > 0; i--) {
                    entries.put(keys.get(), items.get());
                }
                return entries;
            };
        } else if (random.nextBoolean()) {
            return () -> scalar(type);
        }
        List<Object> pool =
                Stream.generate(() -> scalar(type)).limit(1L << random.nextInt(9)).toList();
        int runLength = random.nextBoolean() ? 1 : 30;
        int[] current = {0};
        return () -> {
            if (random.nextInt(runLength) == 0) {
                current[0] = random.nextInt(pool.size());
            }
            return pool.get(current[0]);
        };
    }

    private Object scalar(DataType type) {
        if (type instanceof DecimalType decimal) {
            BigInteger digits =
                    new BigInteger(1 + random.nextInt(130), random)
                            .mod(BigInteger.TEN.pow(decimal.precision()));
            return new BigDecimal(random.nextBoolean() ? digits : digits.negate(), decimal.scale());
        }
        long bits = random.nextLong() >> random.nextInt(2) * random.nextInt(64);
        return switch ((PrimitiveType) type) {
            case BOOLEAN -> bits < 0;
            case BYTE -> (byte) bits;
            case SHORT -> (short) bits;
            case INTEGER -> (int) bits;
            case LONG -> bits;
            case FLOAT -> (float) real();
            case DOUBLE -> real();
            case STRING -> text();
            case BINARY -> bytes();
            case DATE -> LocalDate.ofEpochDay((int) bits % 3_000_000);
            case TIMESTAMP -> Instant.EPOCH.plus(bits >> 6, ChronoUnit.MICROS);
            case TIMESTAMP_NTZ ->
                    LocalDateTime.ofInstant(
                            Instant.EPOCH.plus(bits >> 6, ChronoUnit.MICROS), ZoneOffset.UTC);
            case VARIANT -> List.of(bytes(), bytes());
            case VOID -> null;
        };
    }

    private double real() {
        return random.nextInt(300) == 0
                ? SPECIAL[random.nextInt(SPECIAL.length)]
                : random.nextGaussian();
    }

    private String text() {
        StringBuilder text = new StringBuilder();
        for (int i = random.nextInt(random.nextInt(50) == 0 ? 200 : 7); i > 0; i--) {
            text.append(LETTERS[random.nextInt(LETTERS.length)]);
        }
        return text.toString();
    }

    private byte[] bytes() {
        byte[] bytes = new byte[random.nextInt(20)];
        random.nextBytes(bytes);
        return bytes;
    }
}
