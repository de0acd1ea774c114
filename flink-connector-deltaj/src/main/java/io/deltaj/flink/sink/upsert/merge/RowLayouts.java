package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.flink.data.merge.EventFiles;
import io.deltaj.log.action.Metadata;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.RowType.RowField;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;

/**
 * Numbers the definitions that a table has had, so that a row kept under one serves under another.
 */
final class RowLayouts {
    private final List<Layout> layouts = new ArrayList<>();

    /** Its type has the columns' physical names. */
    private record Layout(RowType type, RowDataSerializer serializer) {}

    /** Returns the number for rows with all of a definition's columns. */
    int numberOf(Metadata table) {
        RowType logical = EventFiles.rowType(table);
        return numberOf(
                RowType.of(
                        logical.getChildren().toArray(LogicalType[]::new),
                        table.schema().fields().stream()
                                .map(table.columns()::physicalName)
                                .toArray(String[]::new)));
    }

    /** Takes a type with physical names. */
    int numberOf(RowType type) {
        for (int number = layouts.size() - 1; number >= 0; number--) {
            if (layouts.get(number).type.equals(type)) {
                return number;
            }
        }
        layouts.add(new Layout(type, EventBuffer.serializerOf(type)));
        return layouts.size() - 1;
    }

    RowType type(int layout) {
        return layouts.get(layout).type;
    }

    RowDataSerializer serializer(int layout) {
        return layouts.get(layout).serializer;
    }

    /**
     * Returns a row that has some columns of another layout's, or null if one is new or has another
     * type.
     */
    @Nullable RowData convert(RowData row, int from, int to, int[] columns) {
        if (from == to) {
            return row;
        }
        List<RowField> before = layouts.get(from).type.getFields();
        List<RowField> after = layouts.get(to).type.getFields();
        GenericRowData converted = new GenericRowData(after.size());
        for (int column : columns) {
            RowField field = after.get(column);
            int position = before.indexOf(field);
            if (position < 0) {
                return null;
            }
            converted.setField(
                    column,
                    RowData.createFieldGetter(field.getType(), position).getFieldOrNull(row));
        }
        return converted;
    }
}
