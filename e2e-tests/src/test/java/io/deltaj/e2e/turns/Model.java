package io.deltaj.e2e.turns;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the table must hold. Its first column is a unique BIGINT id, which is never altered. */
final class Model {
    record Column(String name, ColumnType type) {}

    final List<Column> columns = new ArrayList<>();
    final List<String> partitionColumns = new ArrayList<>();
    final Map<String, String> properties = new HashMap<>();
    final List<List<Object>> rows = new ArrayList<>();

    /** Whether the id is a primary key, which only deltaj can declare. */
    boolean keyed;

    /** Whether a CHECK constraint forbids negative ids. */
    boolean constrained;

    Model copy() {
        Model copy = new Model();
        copy.columns.addAll(columns);
        copy.partitionColumns.addAll(partitionColumns);
        copy.properties.putAll(properties);
        rows.forEach(row -> copy.rows.add(new ArrayList<>(row)));
        copy.keyed = keyed;
        copy.constrained = constrained;
        return copy;
    }

    Column id() {
        return columns.get(0);
    }

    List<Column> otherColumns() {
        return List.copyOf(columns.subList(1, columns.size()));
    }

    List<Column> alterableColumns() {
        return otherColumns().stream().filter(column -> !partitionsBy(column)).toList();
    }

    boolean partitionsBy(Column column) {
        return partitionColumns.contains(column.name());
    }

    boolean isMapped() {
        return properties.containsKey(Awkward.MAPPING);
    }

    boolean isOn(String property) {
        return Boolean.parseBoolean(properties.get(property));
    }

    /** Returns a value as it reads back: Delta keeps an empty partition value as null. */
    Object stored(Player writer, Column column, Object value) {
        boolean empty =
                "".equals(value)
                        || (value instanceof byte[] bytes && bytes.length == 0)
                        || (writer instanceof SparkEngine && Awkward.HIVE_NULL.equals(value));
        return empty && partitionsBy(column) ? null : value;
    }

    boolean inSamePartition(List<Object> one, List<Object> other) {
        return Arrays.deepEquals(partitionOf(one), partitionOf(other));
    }

    private Object[] partitionOf(List<Object> row) {
        return columns.stream().filter(this::partitionsBy).map(c -> valueOf(row, c)).toArray();
    }

    Object valueOf(List<Object> row, Column column) {
        return row.get(columns.indexOf(column));
    }
}
