package io.deltaj.flink.sink.rowlevel;

import io.deltaj.common.BadRowException;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.flink.data.type.NameIndex;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.expr.Cast;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.expr.Values;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Converts the values that a MERGE assigns to the types of their columns. Flink's CAST would wrap a
 * number around or make it null, so this casts as Spark's ANSI mode does.
 *
 * @param mayLackFields whether a ROW may lack fields of its column, which become null
 * @param keepsOtherFields whether such fields keep their stored values instead
 */
record StoreAssignment(
        Location table, ZoneId zone, boolean mayLackFields, boolean keepsOtherFields) {
    /** Takes a value and the one that it replaces, and returns one of the column's Flink type. */
    interface Conversion {
        @Nullable Object apply(@Nullable Object value, @Nullable Object stored);
    }

    /** Throws if no value of this type can be stored in the column. */
    Conversion to(List<String> column, DataType type, LogicalType declared) {
        LogicalType from = TypeMapping.plain(declared);
        List<LogicalType> parts = from.getChildren();
        if (from.is(LogicalTypeRoot.NULL)) {
            return (value, stored) -> null;
        } else if (type instanceof StructType struct && from instanceof RowType row) {
            return toRow(column, struct, row);
        } else if (type instanceof ArrayType array && from.is(LogicalTypeRoot.ARRAY)) {
            Elements elements =
                    elements(
                            FieldWalker.child(column, "element"),
                            array.elementType(),
                            parts.get(0));
            return (value, stored) ->
                    value == null ? null : new GenericArrayData(elements.of((ArrayData) value));
        } else if (type instanceof MapType map && from.is(LogicalTypeRoot.MAP)) {
            Elements keys = elements(FieldWalker.child(column, "key"), map.keyType(), parts.get(0));
            Elements values =
                    elements(FieldWalker.child(column, "value"), map.valueType(), parts.get(1));
            return (value, stored) ->
                    value == null ? null : toMap(column, (MapData) value, keys, values);
        }
        return toScalar(column, type, from);
    }

    private record Elements(ArrayData.ElementGetter getter, Conversion conversion) {
        @Nullable Object[] of(ArrayData array) {
            @Nullable Object[] converted = new Object[array.size()];
            for (int i = 0; i < converted.length; i++) {
                converted[i] = conversion.apply(getter.getElementOrNull(array, i), null);
            }
            return converted;
        }
    }

    private Elements elements(List<String> column, DataType type, LogicalType from) {
        return new Elements(ArrayData.createElementGetter(from.copy(true)), to(column, type, from));
    }

    private MapData toMap(List<String> column, MapData map, Elements keys, Elements values) {
        @Nullable Object[] newKeys = keys.of(map.keyArray());
        @Nullable Object[] newValues = values.of(map.valueArray());
        Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
        for (int i = 0; i < newKeys.length; i++) {
            entries.put(newKeys[i], newValues[i]);
        }
        if (entries.size() < newKeys.length) {
            throw badValue(column, "two keys of the map are equal in the column's type")
                    .remedy("Make them differ");
        }
        return new GenericMapData(entries);
    }

    private Conversion toRow(List<String> column, StructType struct, RowType from) {
        int[] positions = positions(column, struct, from);
        RowData.FieldGetter[] given = MergeRows.gettersOf(from);
        RowData.FieldGetter[] old = MergeRows.gettersOf(TypeMapping.toFlink(struct));
        Conversion[] fields = new Conversion[positions.length];
        for (int i = 0; i < fields.length; i++) {
            StructField field = struct.get(i);
            fields[i] =
                    positions[i] < 0
                            ? (value, stored) -> stored
                            : to(
                                    FieldWalker.child(column, field.name()),
                                    field.type(),
                                    from.getTypeAt(positions[i]));
        }
        boolean lacksFields = lacksFields(struct, from);
        return (value, stored) -> {
            RowData kept = keepsOtherFields && lacksFields ? (RowData) stored : null;
            if (value == null && kept == null) {
                return null;
            }
            GenericRowData row = new GenericRowData(fields.length);
            for (int i = 0; i < fields.length; i++) {
                Object part =
                        value == null || positions[i] < 0
                                ? null
                                : given[positions[i]].getFieldOrNull((RowData) value);
                row.setField(
                        i,
                        fields[i].apply(part, kept == null ? null : old[i].getFieldOrNull(kept)));
            }
            return row;
        };
    }

    private static boolean lacksFields(StructType struct, RowType from) {
        NameIndex names = new NameIndex(from.getFieldNames());
        for (StructField field : struct.fields()) {
            int at = names.of(field.name());
            if (at < 0
                    ? !isUnnamed(from)
                    : field.type() instanceof StructType inner
                            && from.getTypeAt(at) instanceof RowType row
                            && lacksFields(inner, row)) {
                return true;
            }
        }
        return false;
    }

    /** Whether the value comes from ROW(...), whose fields can only be matched by position. */
    private static boolean isUnnamed(RowType row) {
        return row.getFieldNames().stream().allMatch(name -> name.startsWith("EXPR$"));
    }

    private int[] positions(List<String> column, StructType struct, RowType from) {
        if (isUnnamed(from) && from.getFieldCount() == struct.size()) {
            return IntStream.range(0, struct.size()).toArray();
        }
        int[] positions = new NameIndex(from.getFieldNames()).of(struct.names());
        long found = IntStream.of(positions).filter(at -> at >= 0).count();
        if (found < from.getFieldCount() || (found < struct.size() && !mayLackFields)) {
            throw mismatch(column, struct, from)
                    .remedy("Give it the same fields, or write MERGE WITH SCHEMA EVOLUTION");
        }
        return positions;
    }

    private Conversion toScalar(List<String> column, DataType type, LogicalType from) {
        DataType given = TypeMapping.toDelta(table, String.join(".", column), from);
        if (given.equals(type) || (type == PrimitiveType.VOID && given == PrimitiveType.STRING)) {
            return (value, stored) -> value;
        }
        try {
            Evaluator.bind(
                    new Cast(Expressions.column("v"), type),
                    StructType.of(new StructField("v", given, true)),
                    zone);
        } catch (IllegalArgumentException impossible) {
            throw mismatch(column, type, from).remedy("Give it a value of its type");
        }
        LogicalType to = TypeMapping.toFlink(type, true);
        return (value, stored) ->
                value == null
                        ? null
                        : FlinkValues.toFlink(
                                cast(column, FlinkValues.toDelta(value, from), type), to);
    }

    private @Nullable Object cast(List<String> column, @Nullable Object value, DataType to) {
        try {
            return Values.cast(value, to, zone);
        } catch (IllegalArgumentException e) {
            throw badValue(column, String.valueOf(e.getMessage()))
                    .remedy("Correct the value, or change the column's type");
        }
    }

    private TableError<DeltaException> mismatch(
            List<String> column, DataType type, LogicalType from) {
        return TableError.of(
                table,
                "has column %s of type %s, but MERGE gives it %s",
                FieldWalker.display(column),
                type,
                from.copy(true).asSummaryString());
    }

    private TableError<BadRowException> badValue(List<String> column, String problem) {
        return TableError.cannot(
                        "write to",
                        table,
                        "a value does not fit column %s: %s",
                        FieldWalker.display(column),
                        problem)
                .as(
                        BadRowException.of(
                                table, BadRowException.Reason.RANGE, String.join(".", column)));
    }
}
