package io.deltaj.flink.data.write;

import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.flink.data.type.NameIndex;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Values;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.TableColumns;
import io.deltaj.storage.Location;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A Flink row as expressions see it: in the table's order and types, as it will be read back. */
final class InputValues implements Evaluator.Row {
    private final StructType schema;
    private final RowType rowType;
    private final StructType given;
    private final RowData row;
    private final RowData.FieldGetter[] getters;
    private final int[] positions;
    private final boolean[] partition;

    /** Keeps {@code row}, which the caller reuses for every input row. */
    InputValues(Location table, TableColumns columns, RowType rowType, RowData row) {
        this.schema = columns.schema();
        this.rowType = rowType;
        this.given = TypeMapping.toDelta(table, rowType);
        this.row = row;
        this.getters = new RowData.FieldGetter[given.size()];
        for (int i = 0; i < getters.length; i++) {
            getters[i] = RowData.createFieldGetter(rowType.getTypeAt(i).copy(true), i);
        }
        this.positions = new NameIndex(given.names()).of(schema.names());
        this.partition = new boolean[schema.size()];
        for (int i = 0; i < partition.length; i++) {
            partition[i] = columns.isPartition(schema.get(i).name());
        }
    }

    @Override
    public @Nullable Object get(int column) {
        int position = positions[column];
        if (position < 0) {
            return null;
        }
        Object value =
                FlinkValues.toDelta(
                        getters[position].getFieldOrNull(row), rowType.getTypeAt(position));
        if (partition[column]
                && ("".equals(value) || (value instanceof byte[] bytes && bytes.length == 0))) {
            return null;
        }
        return adapt(value, given.get(position).type(), schema.get(column).type());
    }

    private static @Nullable Object adapt(@Nullable Object value, DataType from, DataType to) {
        if (value == null || from.equals(to) || to == PrimitiveType.VOID) {
            return value;
        }
        if (from instanceof StructType source && to instanceof StructType target) {
            List<@Nullable Object> fields = new ArrayList<>();
            for (StructField field : target.fields()) {
                int i = source.indexOf(field.name());
                fields.add(
                        i < 0
                                ? null
                                : adapt(
                                        ((List<?>) value).get(i),
                                        source.get(i).type(),
                                        field.type()));
            }
            return fields;
        }
        if (from instanceof ArrayType source && to instanceof ArrayType target) {
            List<@Nullable Object> elements = new ArrayList<>();
            for (Object element : (List<?>) value) {
                elements.add(adapt(element, source.elementType(), target.elementType()));
            }
            return elements;
        }
        if (from instanceof MapType source && to instanceof MapType target) {
            Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                entries.put(
                        adapt(entry.getKey(), source.keyType(), target.keyType()),
                        adapt(entry.getValue(), source.valueType(), target.valueType()));
            }
            return entries;
        }
        return Values.cast(value, to);
    }
}
