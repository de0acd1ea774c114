package io.deltaj.log.schema;

import io.deltaj.common.Internal;
import io.deltaj.parquet.vector.BooleanVector;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.DoubleVector;
import io.deltaj.parquet.vector.FloatVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.ListVector;
import io.deltaj.parquet.vector.LongVector;
import io.deltaj.parquet.vector.MapVector;
import io.deltaj.parquet.vector.StructVector;

import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads and appends boxed values, of the Java classes that {@link DataType} lists, in column
 * vectors. A variant is a list of two byte arrays: metadata and value. Boxing is too slow to use
 * for every row of a data file.
 */
@Internal
public final class VectorValues {
    private static final long MICROS_PER_SECOND = 1_000_000;
    private static final StructType VARIANT_PARTS =
            StructType.of()
                    .add("metadata", PrimitiveType.BINARY)
                    .add("value", PrimitiveType.BINARY);

    private VectorValues() {}

    public static @Nullable Object get(ColumnVector vector, DataType type, int row) {
        if (vector.isNull(row)) {
            return null;
        } else if (vector instanceof BytesVector bytes) {
            return type == PrimitiveType.STRING
                    ? bytes.getString(row)
                    : fromStored(type, bytes.getBytes(row));
        } else if (vector instanceof LongVector longs) {
            return fromStored(type, longs.get(row));
        } else if (vector instanceof IntVector ints) {
            return fromStored(type, ints.get(row));
        } else if (vector instanceof BooleanVector booleans) {
            return booleans.get(row);
        } else if (vector instanceof FloatVector floats) {
            return floats.get(row);
        } else if (vector instanceof DoubleVector doubles) {
            return doubles.get(row);
        } else if (vector instanceof ListVector list) {
            return getList(list, (ArrayType) type, row);
        } else if (vector instanceof MapVector map) {
            return getMap(map, (MapType) type, row);
        }
        return getStruct((StructVector) vector, structOf(type), row);
    }

    private static List<@Nullable Object> getList(ListVector list, ArrayType type, int row) {
        List<@Nullable Object> elements = new ArrayList<>(list.length(row));
        for (int i = list.start(row); i < list.start(row + 1); i++) {
            elements.add(get(list.elements(), type.elementType(), i));
        }
        return elements;
    }

    private static Map<@Nullable Object, @Nullable Object> getMap(
            MapVector map, MapType type, int row) {
        Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
        for (int i = map.start(row); i < map.start(row + 1); i++) {
            entries.put(get(map.keys(), type.keyType(), i), get(map.values(), type.valueType(), i));
        }
        return entries;
    }

    private static List<@Nullable Object> getStruct(StructVector struct, StructType type, int row) {
        List<@Nullable Object> fields = new ArrayList<>(type.size());
        for (int i = 0; i < type.size(); i++) {
            fields.add(get(struct.child(i), type.get(i).type(), row));
        }
        return fields;
    }

    private static StructType structOf(DataType type) {
        return type == PrimitiveType.VARIANT ? VARIANT_PARTS : (StructType) type;
    }

    /**
     * Converts a primitive from the form that vectors and Parquet statistics store to its Java
     * class.
     */
    public static Object fromStored(DataType type, Object stored) {
        if (type instanceof DecimalType decimal) {
            return stored instanceof byte[] bytes
                    ? new BigDecimal(new BigInteger(bytes), decimal.scale())
                    : BigDecimal.valueOf((Long) stored, decimal.scale());
        } else if (type instanceof IntervalType interval) {
            return IntervalValues.fromStored(interval, ((Number) stored).longValue());
        }
        return switch ((PrimitiveType) type) {
            case BYTE -> Byte.valueOf(((Integer) stored).byteValue());
            case SHORT -> Short.valueOf(((Integer) stored).shortValue());
            case STRING -> new String((byte[]) stored, StandardCharsets.UTF_8);
            case DATE -> LocalDate.ofEpochDay((Integer) stored);
            case TIMESTAMP -> instant((Long) stored);
            case TIMESTAMP_NTZ -> LocalDateTime.ofInstant(instant((Long) stored), ZoneOffset.UTC);
            default -> stored;
        };
    }

    public static void append(ColumnVector vector, DataType type, @Nullable Object value) {
        if (value == null) {
            vector.appendNull();
        } else if (type instanceof DecimalType decimal) {
            appendDecimal(vector, decimal, (BigDecimal) value);
        } else if (type instanceof IntervalType) {
            PrimitiveType stored =
                    type == IntervalType.YEAR_MONTH ? PrimitiveType.INTEGER : PrimitiveType.LONG;
            appendPrimitive(vector, stored, IntervalValues.toStored(value));
        } else if (type instanceof ArrayType array) {
            ListVector list = (ListVector) vector;
            for (Object element : (List<?>) value) {
                append(list.elements(), array.elementType(), element);
            }
            list.endRow();
        } else if (type instanceof MapType mapType) {
            MapVector map = (MapVector) vector;
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                append(map.keys(), mapType.keyType(), entry.getKey());
                append(map.values(), mapType.valueType(), entry.getValue());
            }
            map.endRow();
        } else if (vector instanceof StructVector struct) {
            StructType fields = structOf(type);
            for (int i = 0; i < fields.size(); i++) {
                append(struct.child(i), fields.get(i).type(), ((List<?>) value).get(i));
            }
            struct.endRow();
        } else {
            appendPrimitive(vector, (PrimitiveType) type, value);
        }
    }

    private static void appendDecimal(ColumnVector vector, DecimalType type, BigDecimal value) {
        BigDecimal scaled = value.setScale(type.scale());
        if (scaled.precision() > type.precision()) {
            throw new IllegalArgumentException(value + " does not fit " + type + ".");
        } else if (vector instanceof LongVector longs) {
            longs.append(scaled.unscaledValue().longValueExact());
        } else {
            ((BytesVector) vector).append(scaled.unscaledValue().toByteArray());
        }
    }

    private static void appendPrimitive(ColumnVector vector, PrimitiveType type, Object value) {
        switch (type) {
            case BOOLEAN -> ((BooleanVector) vector).append((Boolean) value);
            case BYTE, SHORT, INTEGER -> ((IntVector) vector).append(((Number) value).intValue());
            case LONG -> ((LongVector) vector).append(((Number) value).longValue());
            case FLOAT -> ((FloatVector) vector).append((Float) value);
            case DOUBLE -> ((DoubleVector) vector).append((Double) value);
            case STRING -> ((BytesVector) vector).append((String) value);
            case BINARY -> ((BytesVector) vector).append((byte[]) value);
            case DATE ->
                    ((IntVector) vector).append(Math.toIntExact(((LocalDate) value).toEpochDay()));
            case TIMESTAMP -> ((LongVector) vector).append(micros((Instant) value));
            case TIMESTAMP_NTZ ->
                    ((LongVector) vector)
                            .append(micros(((LocalDateTime) value).toInstant(ZoneOffset.UTC)));
            case VARIANT, VOID ->
                    throw new IllegalArgumentException(value + " is not a " + type + ".");
        }
    }

    private static Instant instant(long micros) {
        return Instant.ofEpochSecond(
                Math.floorDiv(micros, MICROS_PER_SECOND),
                Math.floorMod(micros, MICROS_PER_SECOND) * 1000);
    }

    /**
     * Borrows one second for times before 1970; otherwise the multiplication overflows for the
     * lowest timestamps.
     */
    private static long micros(Instant instant) {
        int borrow = instant.getEpochSecond() < 0 ? 1 : 0;
        return Math.addExact(
                Math.multiplyExact(instant.getEpochSecond() + borrow, MICROS_PER_SECOND),
                instant.getNano() / 1000 - borrow * MICROS_PER_SECOND);
    }
}
