package io.deltaj.log.schema;

import io.deltaj.common.Internal;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.FieldType.Simple;

import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Map;

/** Converts between a physical Delta schema and Parquet fields, keeping the order of the fields. */
@Internal
public final class ParquetSchemas {

    /**
     * The metadata key of the field ids of array elements and map keys and values, by paths like
     * {@code a.key}.
     */
    public static final String NESTED_FIELD_IDS = "parquet.field.nested.ids";

    private ParquetSchemas() {}

    public static List<Field> fields(StructType physicalSchema) {
        return physicalSchema.fields().stream().map(ParquetSchemas::field).toList();
    }

    public static Field field(StructField field) {
        Map<?, ?> nestedIds =
                field.metadata().get(NESTED_FIELD_IDS) instanceof Map<?, ?> ids ? ids : Map.of();
        return new Field(
                field.name(),
                type(field.type(), field.name(), nestedIds),
                field.nullable(),
                id(field.metadata().get(FieldKeys.PARQUET_FIELD_ID)));
    }

    public static FieldType type(DataType type) {
        return type(type, "", Map.of());
    }

    private static FieldType type(DataType type, String path, Map<?, ?> ids) {
        if (type instanceof DecimalType decimal) {
            return new FieldType.Decimal(decimal.precision(), decimal.scale());
        } else if (type instanceof IntervalType) {
            return type == IntervalType.YEAR_MONTH ? Simple.INT32 : Simple.INT64;
        } else if (type instanceof StructType struct) {
            return new FieldType.Struct(fields(struct));
        } else if (type instanceof ArrayType array) {
            return new FieldType.ListOf(
                    part("element", array.elementType(), array.containsNull(), path, ids));
        } else if (type instanceof MapType map) {
            return new FieldType.MapOf(
                    part("key", map.keyType(), false, path, ids),
                    part("value", map.valueType(), map.valueContainsNull(), path, ids));
        }
        return switch ((PrimitiveType) type) {
            case BOOLEAN -> Simple.BOOLEAN;
            case BYTE -> Simple.INT8;
            case SHORT -> Simple.INT16;
            case INTEGER -> Simple.INT32;
            case LONG -> Simple.INT64;
            case FLOAT -> Simple.FLOAT;
            case DOUBLE -> Simple.DOUBLE;
            case STRING -> Simple.STRING;
            case BINARY -> Simple.BINARY;
            case DATE -> Simple.DATE;
            case TIMESTAMP -> Simple.TIMESTAMP;
            case TIMESTAMP_NTZ -> Simple.TIMESTAMP_NTZ;
            case VARIANT -> Simple.VARIANT;
            case VOID -> Simple.VOID;
        };
    }

    private static Field part(
            String name, DataType type, boolean nullable, String parent, Map<?, ?> ids) {
        String path = parent + "." + name;
        return new Field(name, type(type, path, ids), nullable, id(ids.get(path)));
    }

    private static @Nullable Integer id(@Nullable Object value) {
        return value instanceof Number number ? number.intValue() : null;
    }

    /** Returns the Delta schema of a Parquet file's fields, without their ids. */
    public static StructType schema(List<Field> fields) {
        return new StructType(
                fields.stream()
                        .map(f -> new StructField(f.name(), dataType(f.type()), f.nullable()))
                        .toList());
    }

    public static DataType dataType(FieldType type) {
        if (type instanceof FieldType.Decimal decimal) {
            return new DecimalType(decimal.precision(), decimal.scale());
        } else if (type instanceof FieldType.Struct struct) {
            return schema(struct.fields());
        } else if (type instanceof FieldType.ListOf list) {
            return new ArrayType(dataType(list.element().type()), list.element().nullable());
        } else if (type instanceof FieldType.MapOf map) {
            return new MapType(
                    dataType(map.key().type()),
                    dataType(map.value().type()),
                    map.value().nullable());
        }
        return switch ((Simple) type) {
            case BOOLEAN -> PrimitiveType.BOOLEAN;
            case INT8 -> PrimitiveType.BYTE;
            case INT16 -> PrimitiveType.SHORT;
            case INT32 -> PrimitiveType.INTEGER;
            case INT64 -> PrimitiveType.LONG;
            case FLOAT -> PrimitiveType.FLOAT;
            case DOUBLE -> PrimitiveType.DOUBLE;
            case STRING -> PrimitiveType.STRING;
            case BINARY -> PrimitiveType.BINARY;
            case DATE -> PrimitiveType.DATE;
            case TIMESTAMP -> PrimitiveType.TIMESTAMP;
            case TIMESTAMP_NTZ -> PrimitiveType.TIMESTAMP_NTZ;
            case VARIANT -> PrimitiveType.VARIANT;
            case VOID -> PrimitiveType.VOID;
        };
    }
}
