package io.deltaj.e2e.cdc;

import org.apache.flink.cdc.common.event.AddColumnEvent;
import org.apache.flink.cdc.common.event.TruncateTableEvent;
import org.apache.flink.cdc.common.schema.Column;
import org.apache.flink.cdc.common.types.DataType;
import org.apache.flink.cdc.common.types.DataTypes;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** A source table under random changes of rows and columns, and the rows that it ends with. */
final class RandomTable {
    final TableLog log;
    private final Random random;
    private final Map<Integer, Map<String, Object>> rows = new TreeMap<>();

    /**
     * @param destructive whether it also renames, drops and truncates
     */
    RandomTable(String name, long seed, int events, boolean destructive) {
        log = new TableLog(name, TableLog.text("a"), Column.physicalColumn("b", DataTypes.INT()));
        random = new Random(seed);
        while (log.events.size() < events) {
            if (random.nextInt(14) > 0 || log.events.size() > events - 5) {
                changeRow();
            } else {
                alter(random.nextInt(destructive ? 8 : 3));
            }
        }
    }

    List<String> columns() {
        return log.schema().getColumnNames();
    }

    List<List<Object>> rows() {
        return rows.values().stream().map(row -> Arrays.asList(valuesOf(row))).toList();
    }

    private void changeRow() {
        int key = random.nextInt(25);
        Map<String, Object> old = rows.remove(key);
        if (old == null) {
            log.insert(put(key));
        } else if (random.nextInt(4) == 0) {
            log.delete(valuesOf(old));
        } else {
            int other = random.nextInt(40);
            log.update(
                    valuesOf(old),
                    put(random.nextBoolean() && !rows.containsKey(other) ? other : key));
        }
    }

    private Object[] put(int key) {
        Map<String, Object> row = new HashMap<>();
        for (Column column : log.schema().getColumns()) {
            row.put(
                    column.getName(),
                    random.nextInt(8) == 0
                            ? null
                            : switch (column.getType().getTypeRoot()) {
                                case INTEGER -> (Object) random.nextInt();
                                case BIGINT -> (Object) random.nextLong();
                                default -> "text " + random.nextInt(1000);
                            });
        }
        row.put("id", key);
        rows.put(key, row);
        return valuesOf(row);
    }

    private Object[] valuesOf(Map<String, Object> row) {
        return columns().stream().map(row::get).toArray();
    }

    private void alter(int kind) {
        List<String> others = new ArrayList<>(columns());
        others.remove("id");
        Collections.shuffle(others, random);
        String one = others.get(0);
        String fresh = "c" + log.events.size();
        switch (kind) {
            case 0, 1 -> add(fresh, kind == 1 ? log.events.size() : null);
            case 2 ->
                    others.stream()
                            .filter(name -> typeOf(name).equals(DataTypes.INT()))
                            .findFirst()
                            .ifPresent(
                                    name -> {
                                        log.retype(name, DataTypes.BIGINT());
                                        rows.values()
                                                .forEach(
                                                        row ->
                                                                row.computeIfPresent(
                                                                        name,
                                                                        (k, value) ->
                                                                                ((Integer) value)
                                                                                        .longValue()));
                                    });
            case 3, 4 -> rename(Map.of(one, fresh));
            case 5 -> rename(Map.of(one, others.get(1), others.get(1), one));
            case 6 -> {
                if (others.size() > 2) {
                    log.drop(one);
                }
            }
            default -> {
                log.change(new TruncateTableEvent(log.id));
                rows.clear();
            }
        }
    }

    private DataType typeOf(String column) {
        return log.schema().getColumn(column).orElseThrow().getType();
    }

    private void add(String name, Integer fill) {
        Column column =
                Column.physicalColumn(
                        name, DataTypes.INT(), null, fill == null ? null : fill.toString());
        log.change(
                new AddColumnEvent(
                        log.id,
                        new ArrayList<>(
                                List.of(
                                        random.nextBoolean()
                                                ? AddColumnEvent.first(column)
                                                : AddColumnEvent.after(column, "id")))));
        rows.values().forEach(row -> row.put(name, fill));
    }

    private void rename(Map<String, String> names) {
        log.rename(names);
        for (Map<String, Object> row : rows.values()) {
            Map<String, Object> old = new HashMap<>(row);
            names.forEach((from, to) -> row.put(to, old.get(from)));
        }
    }
}
