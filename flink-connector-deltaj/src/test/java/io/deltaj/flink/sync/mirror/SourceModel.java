package io.deltaj.flink.sync.mirror;

import static io.deltaj.flink.sync.mirror.Mirrors.ORDERS;

import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SyncEvent;

import org.apache.flink.types.RowKind;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;

/** A source table under random changes, and the rows that its mirror must have under a rule. */
final class SourceModel {
    private static final List<String> NAMES = List.of("a", "b", "c", "d");

    private final Random random;
    private final boolean ordered;
    private final String merge;

    /** Whether each column is a BIGINT. The first two are the key and the order. */
    private final Map<String, Boolean> columns = new LinkedHashMap<>();

    private final Map<Long, Map<String, Long>> rows = new HashMap<>();
    private final Map<Long, Long> deletedAt = new HashMap<>();
    private SourceSchema schema;
    private String[] partitions = {};
    private long counter;

    SourceModel(Random random, boolean ordered, String merge) {
        this.random = random;
        this.ordered = ordered;
        this.merge = merge;
    }

    SyncEvent create() {
        columns.clear();
        partitions =
                random.nextInt(3) == 0
                        ? new String[] {random.nextBoolean() ? "id" : "ts"}
                        : new String[0];
        List.of("id", "ts", "a").forEach(name -> columns.put(name, false));
        return define();
    }

    private SyncEvent define() {
        schema =
                Mirrors.schema(
                                columns.entrySet().stream()
                                        .map(
                                                it ->
                                                        it.getKey()
                                                                + (it.getValue()
                                                                        ? " BIGINT"
                                                                        : " INT"))
                                        .collect(Collectors.joining(", ")),
                                "id")
                        .partitionedBy(partitions);
        return new SyncEvent.DefineTable(ORDERS, schema);
    }

    List<SyncEvent> changeDefinition() {
        String name = NAMES.get(random.nextInt(NAMES.size()));
        String other = NAMES.get(random.nextInt(NAMES.size()));
        int choice = random.nextInt(10);
        if (choice < 2) {
            rows.clear();
            deletedAt.clear();
            return choice == 0
                    ? List.of(new SyncEvent.TruncateTable(ORDERS))
                    : List.of(new SyncEvent.DropTable(ORDERS), create());
        } else if (choice < 4) {
            columns.put(List.copyOf(columns.keySet()).get(random.nextInt(columns.size())), true);
            return List.of(define());
        } else if (!columns.containsKey(name)) {
            return List.of(add(name));
        }
        boolean wide = columns.remove(name);
        boolean renames = !columns.containsKey(other) && !other.equals(name);
        for (Map<String, Long> row : rows.values()) {
            Long value = row.remove(name);
            if (renames && value != null) {
                row.put(other, value);
            }
        }
        if (renames) {
            columns.put(other, wide);
        }
        define();
        return List.of(
                renames
                        ? new SyncEvent.RenameColumn(ORDERS, name, other)
                        : new SyncEvent.DropColumn(ORDERS, name));
    }

    private SyncEvent add(String name) {
        columns.put(name, false);
        SyncEvent plain = define();
        if (random.nextBoolean()) {
            return plain;
        }
        long fill = ++counter;
        rows.values().forEach(row -> row.put(name, fill));
        return new SyncEvent.DefineTable(
                ORDERS, schema.withDefaults(eventOf(RowKind.INSERT, Map.of(name, fill)).row()));
    }

    SyncEvent changeRow() {
        long id = random.nextInt(6);
        long ts = ++counter / 4 + random.nextInt(8);
        Map<String, Long> row = new HashMap<>(Map.of("id", id, "ts", ts));
        if (random.nextInt(4) == 0) {
            delete(id, ts);
            return eventOf(RowKind.DELETE, row);
        }
        NAMES.stream()
                .filter(name -> columns.containsKey(name) && random.nextInt(3) > 0)
                .forEach(name -> row.put(name, ++counter));
        Map<String, Long> stored = rows.get(id);
        SyncEvent.RowChange event = eventOf(RowKind.UPDATE_AFTER, row);
        if (!ordered || ts >= deletedAt.getOrDefault(id, Long.MIN_VALUE)) {
            rows.put(id, stored == null ? row : merged(stored, row));
        }
        return event;
    }

    private void delete(long id, long ts) {
        Map<String, Long> stored = rows.get(id);
        if (!ordered || stored == null || ts >= stored.get("ts")) {
            rows.remove(id);
        }
        deletedAt.merge(id, ts, Math::max);
    }

    private Map<String, Long> merged(Map<String, Long> stored, Map<String, Long> row) {
        boolean older = ordered && row.get("ts") < stored.get("ts");
        boolean wins = merge.equals("first") ? older : !older;
        Map<String, Long> result = new HashMap<>();
        if (merge.equals("partial")) {
            result.putAll(wins ? stored : row);
        }
        result.putAll(wins ? row : stored);
        return result;
    }

    private SyncEvent.RowChange eventOf(RowKind kind, Map<String, Long> row) {
        List<Object> values = new ArrayList<>();
        columns.forEach(
                (name, wide) -> {
                    Long value = row.get(name);
                    values.add(value == null || wide ? value : (Object) value.intValue());
                });
        return Mirrors.change(ORDERS, kind, schema, values.toArray());
    }

    Collection<Map<String, Long>> rows() {
        return rows.values();
    }

    Set<String> columns() {
        return columns.keySet();
    }
}
