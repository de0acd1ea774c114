package io.deltaj.flink.sync.debezium;

import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The columns of a table whose messages have no schema.
 *
 * <p>Each value gets its own type, and the target table decides whether it fits or the column
 * widens. So the outcome does not depend on what this parser has seen, which it forgets at a
 * restore. Columns are remembered only so that rows with nulls share one schema.
 */
final class InferredColumns implements EventColumns {
    private static final int CACHED_SCHEMAS = 8;

    private final List<String> key;
    private final Map<String, LogicalType> types = new LinkedHashMap<>();

    /** The fields that were null before they had a type. */
    private final Set<String> nullFields = new LinkedHashSet<>();

    /** Lets rows whose types alternate reuse their schemas. */
    private final Map<RowType, SourceSchema> recent = new HashMap<>();

    /** Null after a change of {@link #types}. */
    private @Nullable SourceSchema schema;

    InferredColumns(List<String> key) {
        this.key = key;
    }

    List<String> key() {
        return key;
    }

    int count() {
        return types.size();
    }

    @Override
    public SyncEvent.RowChange put(
            SourceTable table, Map<String, @Nullable Object> values, List<String> unchanged) {
        EventColumns.checkCount(values.size());
        for (String column : key) {
            if (!values.containsKey(column)) {
                throw EventColumns.keyNotInRow(column);
            }
        }
        Map<String, @Nullable Object> converted = new HashMap<>(values.size() * 2);
        for (Map.Entry<String, @Nullable Object> field : values.entrySet()) {
            String name = field.getKey();
            Object json = field.getValue();
            if (json != null) {
                Object value = read(name, json, values);
                converted.put(name, unchanged.contains(name) ? null : value);
            } else if (key.contains(name)) {
                throw new BadEvent(
                        "the key's column " + BadEvent.quote(name) + " is null",
                        "Choose NOT NULL columns in Debezium's message.key.columns");
            } else if (!types.containsKey(name)
                    && nullFields.size() < MAX_COUNT
                    && nullFields.add(name)) {
                recent.clear();
                schema = null;
            }
        }
        if (types.isEmpty()) {
            // A table needs a column, and text takes whatever comes later.
            values.keySet().stream().limit(1).forEach(name -> read(name, "", values));
        }
        GenericRowData row = new GenericRowData(types.size());
        int i = 0;
        for (String name : types.keySet()) {
            row.setField(i++, converted.get(name));
        }
        return SyncEvent.row(table, schema(), row);
    }

    @Override
    public SyncEvent.RowChange delete(SourceTable table, Map<String, @Nullable Object> values) {
        Map<String, @Nullable Object> readable = new LinkedHashMap<>(values);
        readable.keySet().removeIf(name -> !key.contains(name) && !isReadable(values.get(name)));
        SyncEvent.RowChange change = put(table, readable, List.of());
        change.row().setRowKind(RowKind.DELETE);
        return change;
    }

    @Override
    public boolean mayBeFiller(String column, Object value) {
        return EventColumns.isZero(value);
    }

    private static boolean isReadable(@Nullable Object json) {
        try {
            return json != null && InferredTypes.of(json).read(json) != null;
        } catch (BadEvent notNeeded) {
            return false;
        }
    }

    private @Nullable Object read(String name, Object json, Map<String, ?> row) {
        LogicalType known = types.get(name);
        if (known == null) {
            makeRoom(EventColumns.checkName(name), row);
        }
        try {
            JsonConversion reader = InferredTypes.of(json);
            Object value = reader.read(json);
            if (!reader.type().equals(known)
                    && !(known instanceof ArrayType && InferredTypes.fitsEveryArray(json))) {
                types.put(name, reader.type());
                schema = null;
            }
            return value;
        } catch (BadEvent e) {
            throw e.inColumn(name);
        }
    }

    /** Forgets a column that was renamed in case only, and at the limit all that the row lacks. */
    private void makeRoom(String name, Map<String, ?> row) {
        boolean full = types.size() >= MAX_COUNT;
        if (types.keySet()
                .removeIf(old -> (full || old.equalsIgnoreCase(name)) && !row.containsKey(old))) {
            schema = null;
        }
    }

    private SourceSchema schema() {
        if (schema == null) {
            if (recent.size() >= CACHED_SCHEMAS) {
                recent.clear();
            }
            schema =
                    recent.computeIfAbsent(
                            RowType.of(
                                    types.values().toArray(LogicalType[]::new),
                                    types.keySet().toArray(String[]::new)),
                            type ->
                                    SourceSchema.of(type, key)
                                            .asInferred()
                                            .withNullFields(List.copyOf(nullFields)));
        }
        return schema;
    }
}
