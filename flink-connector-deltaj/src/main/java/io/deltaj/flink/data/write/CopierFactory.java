package io.deltaj.flink.data.write;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.type.NameIndex;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.ValueCopier.Kind;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.IntervalType;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.SchemaMerger;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.TableColumns;
import io.deltaj.storage.Location;

import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.NullType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import java.util.List;

/** Matches an input type with a table's columns, and builds the copiers between them. */
final class CopierFactory {
    private static final LogicalType ABSENT = new NullType();

    private final Location table;
    private final TableColumns tableColumns;
    private final RowType input;
    private final LengthLimits limits;

    /** Throws a {@link DeltaException} if rows of this type do not fit the table. */
    CopierFactory(Location table, TableColumns tableColumns, RowType input) {
        SchemaMerger.enforce(
                table.toString(), tableColumns.schema(), TypeMapping.toDelta(table, input));
        this.table = table;
        this.tableColumns = tableColumns;
        this.input = input;
        this.limits = new LengthLimits(tableColumns.schema());
    }

    /** Returns the copier of some of the table's columns. */
    RowCopier create(StructType columns) {
        int[] positions = positions(columns, input);
        ValueCopier[] copiers = new ValueCopier[positions.length];
        for (int i = 0; i < copiers.length; i++) {
            StructField column = columns.get(i);
            LogicalType source = typeAt(input, positions[i]);
            boolean partition = tableColumns.isPartition(column.name());
            // Flink makes a key column NOT NULL, and an empty partition value is read back as null.
            boolean nullable = column.nullable() && (!partition || source.isNullable());
            copiers[i] = create(target(column.name(), column.type(), nullable, partition), source);
        }
        return new RowCopier(copiers, positions);
    }

    private TargetColumn target(String path, DataType type, boolean nullable, boolean partition) {
        return new TargetColumn(
                table,
                path,
                type,
                nullable || type == PrimitiveType.VOID,
                partition,
                limits.of(path));
    }

    private ValueCopier part(
            TargetColumn parent, String name, DataType type, boolean nullable, LogicalType source) {
        return create(target(parent.path() + '.' + name, type, nullable, false), source);
    }

    private ValueCopier create(TargetColumn column, LogicalType declared) {
        LogicalType source = TypeMapping.plain(declared);
        List<LogicalType> parts = source.getChildren();
        if (source.is(LogicalTypeRoot.NULL)) {
            if (!column.nullable()) {
                throw column.error("is NOT NULL, and the rows have no value for it")
                        .remedy("Add one");
            }
            return copier(Kind.ABSENT, column, source, 0);
        }
        if (column.type() instanceof StructType struct) {
            return createRow(column, struct, (RowType) source);
        }
        if (column.type() instanceof ArrayType array) {
            ValueCopier element =
                    part(
                            column,
                            "element",
                            array.elementType(),
                            array.containsNull(),
                            parts.get(0));
            return copier(Kind.ARRAY, column, source, 0, element);
        }
        if (column.type() instanceof MapType map) {
            ValueCopier key = part(column, "key", map.keyType(), false, parts.get(0));
            ValueCopier value =
                    part(column, "value", map.valueType(), map.valueContainsNull(), parts.get(1));
            return copier(Kind.MAP, column, source, 0, key, value);
        }
        Kind kind = kind(column, source);
        boolean precise = kind == Kind.DECIMAL || kind == Kind.TIMESTAMP;
        return copier(kind, column, source, precise ? LogicalTypeChecks.getPrecision(source) : 0);
    }

    private ValueCopier createRow(TargetColumn column, StructType struct, RowType source) {
        int[] positions = positions(struct, source);
        ValueCopier[] copiers = new ValueCopier[positions.length];
        for (int i = 0; i < copiers.length; i++) {
            StructField field = struct.get(i);
            LogicalType type = typeAt(source, positions[i]);
            copiers[i] = part(column, field.name(), field.type(), field.nullable(), type);
        }
        return new ValueCopier(
                Kind.ROW, column, source, source.getFieldCount(), copiers, positions);
    }

    private Kind kind(TargetColumn column, LogicalType source) {
        if (column.type() == PrimitiveType.VOID) {
            return Kind.VOID;
        }
        DataType given = TypeMapping.toDelta(table, column.path(), source);
        if (!given.equals(column.type())) {
            return given == PrimitiveType.INTEGER && column.type() == PrimitiveType.LONG
                    ? Kind.INT_AS_LONG
                    : Kind.WIDENED;
        }
        if (given instanceof IntervalType) {
            return given == IntervalType.YEAR_MONTH ? Kind.INT : Kind.MILLIS;
        }
        if (!(given instanceof PrimitiveType primitive)) {
            return Kind.DECIMAL;
        }
        return switch (primitive) {
            case BOOLEAN -> Kind.BOOLEAN;
            case BYTE -> Kind.BYTE;
            case SHORT -> Kind.SHORT;
            case INTEGER, DATE -> Kind.INT;
            case LONG -> Kind.LONG;
            case FLOAT -> Kind.FLOAT;
            case DOUBLE -> Kind.DOUBLE;
            case STRING -> Kind.STRING;
            case BINARY -> Kind.BINARY;
            case TIMESTAMP, TIMESTAMP_NTZ -> Kind.TIMESTAMP;
            case VARIANT -> Kind.VARIANT;
            case VOID -> Kind.VOID;
        };
    }

    private static ValueCopier copier(
            Kind kind, TargetColumn column, LogicalType source, int width, ValueCopier... parts) {
        return new ValueCopier(kind, column, source, width, parts, new int[0]);
    }

    private static int[] positions(StructType fields, RowType source) {
        return new NameIndex(source.getFieldNames()).of(fields.names());
    }

    private static LogicalType typeAt(RowType row, int position) {
        return position < 0 ? ABSENT : row.getTypeAt(position);
    }
}
