package io.deltaj.flink.table.compat;

import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.utils.TypeConversions;
import org.jspecify.annotations.Nullable;

import java.util.List;

/**
 * Maps TIMESTAMP to Delta's {@code timestamp}, as delta-flink 3.3 does by reading it as UTC. Flink
 * represents such a value exactly like the instant, and filters are evaluated in UTC, so it is
 * enough to tell the source and the sink that the column is a TIMESTAMP_LTZ.
 */
final class InstantColumns {
    private InstantColumns() {}

    /** Turns each TIMESTAMP into TIMESTAMP_LTZ, unless the table stores a local time there. */
    static List<Column> of(List<Column> columns, @Nullable StructType stored) {
        return columns.stream()
                .map(column -> column.isPhysical() ? retype(column, stored) : column)
                .toList();
    }

    private static Column retype(Column column, @Nullable StructType stored) {
        LogicalType type =
                retype(column.getDataType().getLogicalType(), field(stored, column.getName()));
        return column.copy(TypeConversions.fromLogicalToDataType(type));
    }

    private static LogicalType retype(LogicalType type, @Nullable DataType stored) {
        if (type instanceof TimestampType time && stored != PrimitiveType.TIMESTAMP_NTZ) {
            return new LocalZonedTimestampType(time.isNullable(), time.getPrecision());
        }
        if (type instanceof org.apache.flink.table.types.logical.ArrayType array) {
            DataType element = stored instanceof ArrayType known ? known.elementType() : null;
            return new org.apache.flink.table.types.logical.ArrayType(
                    array.isNullable(), retype(array.getElementType(), element));
        }
        if (type instanceof org.apache.flink.table.types.logical.MapType map) {
            MapType known = stored instanceof MapType storedMap ? storedMap : null;
            return new org.apache.flink.table.types.logical.MapType(
                    map.isNullable(),
                    retype(map.getKeyType(), known == null ? null : known.keyType()),
                    retype(map.getValueType(), known == null ? null : known.valueType()));
        }
        if (type instanceof RowType row) {
            return new RowType(
                    row.isNullable(),
                    row.getFields().stream().map(f -> retype(f, stored)).toList());
        }
        return type;
    }

    private static RowType.RowField retype(RowType.RowField field, @Nullable DataType parent) {
        return new RowType.RowField(
                field.getName(),
                retype(field.getType(), field(parent, field.getName())),
                field.getDescription().orElse(null));
    }

    private static @Nullable DataType field(@Nullable DataType parent, String name) {
        return parent instanceof StructType struct
                ? struct.find(name).map(StructField::type).orElse(null)
                : null;
    }
}
