package io.deltaj.flink.sync.debezium;

import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;

import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A snapshot read, create, update or delete.
 *
 * @param key the Kafka key's fields, which are none for a table without a key
 * @param before empty if the source did not log the old row
 */
record RowEvent(
        SourceTable table,
        SourceBlock source,
        EventColumns columns,
        Placeholder placeholder,
        Map<String, @Nullable Object> key,
        Map<String, @Nullable Object> before) {

    List<SyncEvent> read(Map<String, @Nullable Object> after) {
        return List.of(columns.put(table, after, List.of()));
    }

    /**
     * Debezium sends a change of key as a delete and a create at one position. The sink pairs them,
     * and takes unchanged values from the deleted row.
     */
    List<SyncEvent> create(Map<String, @Nullable Object> after) {
        return List.of(put(after));
    }

    List<SyncEvent> update(Map<String, @Nullable Object> after) {
        requireKey("an update");
        SyncEvent.RowChange put = put(after);
        if (key.keySet().stream().noneMatch(column -> differs(column, after))) {
            put.row().setRowKind(RowKind.UPDATE_AFTER);
            return List.of(put);
        }
        Map<String, @Nullable Object> old = oldValues();
        for (String column : key.keySet()) {
            old.put(column, (differs(column, after) ? before : after).get(column));
        }
        return List.of(placed(columns.delete(table, old)), put);
    }

    List<SyncEvent> delete() {
        requireKey("a delete");
        Map<String, @Nullable Object> old = oldValues();
        for (Map.Entry<String, @Nullable Object> field : key.entrySet()) {
            Object inKey = field.getValue();
            Object inRow = before.get(field.getKey());
            // The key's converter may write decimals in another format than the value's.
            boolean respelled =
                    inRow != null && (inKey instanceof String) != (inRow instanceof String);
            if (placeholder.matches(inKey)) {
                refuseKey(field.getKey());
            }
            old.put(field.getKey(), respelled ? inRow : inKey);
        }
        return List.of(placed(columns.delete(table, old)));
    }

    private SyncEvent.RowChange put(Map<String, @Nullable Object> after) {
        List<String> unchanged = unchanged(after);
        unchanged.stream().filter(key::containsKey).forEach(RowEvent::refuseKey);
        return placed(columns.put(table, after, unchanged).keeping(unchanged));
    }

    private boolean differs(String column, Map<String, @Nullable Object> after) {
        Object old = before.get(column);
        return old != null && !placeholder.matches(old) && !old.equals(after.get(column));
    }

    /** Returns the real values of the old row, which a merge rule may order a delete by. */
    private Map<String, @Nullable Object> oldValues() {
        Map<String, @Nullable Object> old = new LinkedHashMap<>(before);
        old.keySet().removeIf(column -> !key.containsKey(column) && !isLogged(column));
        return old;
    }

    private boolean isLogged(String column) {
        Object old = before.get(column);
        return old != null
                && (source.isBinlog()
                        || !(placeholder.matches(old) || columns.mayBeFiller(column, old)));
    }

    /** Replaces placeholders by old values, and returns the columns that have none. */
    private List<String> unchanged(Map<String, @Nullable Object> after) {
        if (source.isBinlog()) {
            return List.of();
        }
        List<String> unchanged = new ArrayList<>();
        for (Map.Entry<String, @Nullable Object> field : after.entrySet()) {
            if (placeholder.matches(field.getValue())) {
                if (isLogged(field.getKey())) {
                    field.setValue(before.get(field.getKey()));
                } else {
                    unchanged.add(field.getKey());
                }
            }
        }
        return unchanged;
    }

    private static void refuseKey(String column) {
        throw new BadEvent(
                "the key's column "
                        + BadEvent.quote(column)
                        + " has Debezium's placeholder for a large value",
                "Set REPLICA IDENTITY FULL on the source table");
    }

    private void requireKey(String change) {
        if (key.isEmpty()) {
            throw new BadEvent(
                    "the event is "
                            + change
                            + " without a key: the source table has no primary key, or the job does not pass Kafka's key",
                    "Pass each record's key with its value. If it has none, give the table a primary key or name one in Debezium's message.key.columns. Only later events have that key, so then start the table anew: leave it out with 'sync.exclude' until the job has caught up, stop the job, drop the table, restore with it in 'sync.dropped-tables' instead, and take a new snapshot");
        }
    }

    private SyncEvent.RowChange placed(SyncEvent.RowChange change) {
        SourcePosition position = source.position();
        return position == null ? change : change.at(position);
    }
}
