package io.deltaj.flink.data.type;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.IntervalType;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.SchemaJson;
import io.deltaj.log.schema.SchemaValidator;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.logical.DistinctType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MultisetType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.RowType.RowField;
import org.apache.flink.table.types.logical.StructuredType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Converts types between Delta and Flink, keeping the comments of fields. */
@Internal
public final class TypeMapping {
    static final int MICROS_PRECISION = 6;
    private static final String COMMENT = "comment";

    private TypeMapping() {}

    /** Returns the type of a table's rows. */
    public static RowType toFlink(StructType schema) {
        List<RowField> fields = new ArrayList<>();
        for (StructField field : schema.fields()) {
            String comment = field.metadata().get(COMMENT) instanceof String text ? text : null;
            fields.add(
                    new RowField(field.name(), toFlink(field.type(), field.nullable()), comment));
        }
        return new RowType(false, fields);
    }

    public static LogicalType toFlink(DataType type, boolean nullable) {
        return toFlinkNullable(type).copy(nullable || type == PrimitiveType.VOID);
    }

    /**
     * Returns the schema that stores rows of this type.
     *
     * @throws DeltaException if a column's type has no counterpart in Delta
     */
    public static StructType toDelta(Location table, RowType row) {
        row.getFields().forEach(field -> checkDepth(table, field.getName(), field.getType(), 1));
        return toStruct(table, "", row);
    }

    /** Returns the Delta type for one column. The column's name is only for error messages. */
    public static DataType toDelta(Location table, String column, LogicalType declared) {
        checkDepth(table, column, declared, 1);
        return convert(table, column, declared);
    }

    private static void checkDepth(Location table, String column, LogicalType type, int level) {
        if (level > SchemaJson.MAX_DEPTH) {
            throw SchemaValidator.tooDeep(table.toString(), column);
        }
        type.getChildren().forEach(child -> checkDepth(table, column, child, level + 1));
    }

    private static DataType convert(Location table, String column, LogicalType declared) {
        LogicalType type = plain(declared);
        List<LogicalType> children = type.getChildren();
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> PrimitiveType.BOOLEAN;
            case TINYINT -> PrimitiveType.BYTE;
            case SMALLINT -> PrimitiveType.SHORT;
            case INTEGER -> PrimitiveType.INTEGER;
            case BIGINT -> PrimitiveType.LONG;
            case FLOAT -> PrimitiveType.FLOAT;
            case DOUBLE -> PrimitiveType.DOUBLE;
            case CHAR, VARCHAR -> PrimitiveType.STRING;
            case BINARY, VARBINARY -> PrimitiveType.BINARY;
            case DATE -> PrimitiveType.DATE;
            case VARIANT -> PrimitiveType.VARIANT;
            case NULL -> PrimitiveType.VOID;
            case DECIMAL ->
                    new DecimalType(
                            LogicalTypeChecks.getPrecision(type), LogicalTypeChecks.getScale(type));
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                    timestamp(table, column, type, PrimitiveType.TIMESTAMP);
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                    timestamp(table, column, type, PrimitiveType.TIMESTAMP_NTZ);
            case ARRAY ->
                    new ArrayType(
                            convert(table, column + ".element", children.get(0)),
                            children.get(0).isNullable());
            case MAP ->
                    new MapType(
                            convert(table, column + ".key", children.get(0)),
                            convert(table, column + ".value", children.get(1)),
                            children.get(1).isNullable());
            case ROW -> toStruct(table, column + '.', (RowType) type);
            case TIME_WITHOUT_TIME_ZONE ->
                    throw unsupported(table, column, type, "Cast it to STRING.");
            case TIMESTAMP_WITH_TIME_ZONE ->
                    throw unsupported(table, column, type, "Cast it to TIMESTAMP_LTZ(6).");
            case INTERVAL_DAY_TIME -> IntervalType.DAY_TIME;
            case INTERVAL_YEAR_MONTH -> IntervalType.YEAR_MONTH;
            default ->
                    throw unsupported(table, column, type, "Convert it to BYTES, STRING or a ROW.");
        };
    }

    /**
     * Replaces a distinct, multiset or structured type by the built-in type with the same internal
     * representation.
     */
    public static LogicalType plain(LogicalType type) {
        if (type instanceof DistinctType distinct) {
            return plain(distinct.getSourceType()).copy(type.isNullable());
        }
        if (type instanceof MultisetType multiset) {
            return new org.apache.flink.table.types.logical.MapType(
                    type.isNullable(), multiset.getElementType(), new IntType(false));
        }
        if (type instanceof StructuredType) {
            return RowType.of(
                    type.isNullable(),
                    LogicalTypeChecks.getFieldTypes(type).toArray(LogicalType[]::new),
                    LogicalTypeChecks.getFieldNames(type).toArray(String[]::new));
        }
        return type;
    }

    private static LogicalType toFlinkNullable(DataType type) {
        if (type instanceof StructType struct) {
            return toFlink(struct);
        }
        if (type instanceof ArrayType array) {
            return new org.apache.flink.table.types.logical.ArrayType(
                    toFlink(array.elementType(), array.containsNull()));
        }
        if (type instanceof MapType map) {
            // A nullable key lets a null reach the writer, whose error names the column.
            return new org.apache.flink.table.types.logical.MapType(
                    toFlink(map.keyType(), true),
                    toFlink(map.valueType(), map.valueContainsNull()));
        }
        if (type instanceof DecimalType decimal) {
            return DataTypes.DECIMAL(decimal.precision(), decimal.scale()).getLogicalType();
        }
        if (type instanceof IntervalType) {
            // These are the types that Flink's planner gives every interval.
            var unit = type == IntervalType.YEAR_MONTH ? DataTypes.MONTH() : DataTypes.SECOND(3);
            return DataTypes.INTERVAL(unit).getLogicalType();
        }
        return toFlinkPrimitive((PrimitiveType) type).getLogicalType();
    }

    private static org.apache.flink.table.types.DataType toFlinkPrimitive(PrimitiveType type) {
        return switch (type) {
            case BOOLEAN -> DataTypes.BOOLEAN();
            case BYTE -> DataTypes.TINYINT();
            case SHORT -> DataTypes.SMALLINT();
            case INTEGER -> DataTypes.INT();
            case LONG -> DataTypes.BIGINT();
            case FLOAT -> DataTypes.FLOAT();
            case DOUBLE -> DataTypes.DOUBLE();
            // Flink's own NULL type breaks every query on a table that has it.
            case STRING, VOID -> DataTypes.STRING();
            case BINARY -> DataTypes.BYTES();
            case DATE -> DataTypes.DATE();
            case TIMESTAMP -> DataTypes.TIMESTAMP_LTZ(MICROS_PRECISION);
            case TIMESTAMP_NTZ -> DataTypes.TIMESTAMP(MICROS_PRECISION);
            case VARIANT -> DataTypes.VARIANT();
        };
    }

    private static StructType toStruct(Location table, String prefix, RowType row) {
        List<StructField> fields = new ArrayList<>();
        for (RowField field : row.getFields()) {
            fields.add(
                    new StructField(
                            field.getName(),
                            convert(table, prefix + field.getName(), field.getType()),
                            field.getType().isNullable(),
                            field.getDescription()
                                    .map(text -> Map.<String, Object>of(COMMENT, text))
                                    .orElse(Map.of())));
        }
        return new StructType(fields);
    }

    private static DataType timestamp(
            Location table, String column, LogicalType type, PrimitiveType stored) {
        if (LogicalTypeChecks.getPrecision(type) > MICROS_PRECISION) {
            throw unsupported(
                    table,
                    column,
                    type,
                    "Delta keeps microseconds: cast it to %s."
                            .formatted(toFlink(stored, true).asSummaryString()));
        }
        return stored;
    }

    private static DeltaException unsupported(
            Location table, String column, LogicalType type, String remedy) {
        return TableError.of(
                        table,
                        "cannot store column `%s`: Delta has no type for %s",
                        column,
                        type.copy(true).asSummaryString())
                .remedy("%s", remedy);
    }
}
