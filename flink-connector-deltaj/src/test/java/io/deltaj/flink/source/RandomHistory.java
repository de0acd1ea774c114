package io.deltaj.flink.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** Changes a table of ids and amounts in every way that writers do, and a plain map with it. */
final class RandomHistory {
    private final Random random;
    private final boolean changeFeed;
    private final Table table;
    private Map<Long, Long> model = new TreeMap<>();
    private Map<Long, Long> remembered = Map.of();
    private List<AddFile> rememberedFiles = List.of();
    private long nextId;

    RandomHistory(Path folder, Random random) {
        this.random = random;
        this.changeFeed = random.nextBoolean();
        this.table =
                random.nextBoolean()
                        ? Fixtures.keyedAmounts(folder, changeFeed)
                        : Fixtures.amounts(folder, changeFeed);
    }

    Table table() {
        return table;
    }

    Map<Long, Long> model() {
        return model;
    }

    void insert() {
        List<Row> rows = new ArrayList<>();
        for (int i = random.nextInt(15); i >= 0; i--) {
            model.put(nextId, 0L);
            rows.add(Row.of(nextId++, 0L));
        }
        table.append(rows);
    }

    void change() throws IOException {
        switch (random.nextInt(8)) {
            case 0, 1 -> insert();
            case 2 -> table.commit("OPTIMIZE", Fixtures.rewrite(table, rows(model), false));
            case 3 -> restore();
            default -> merge(random.nextBoolean());
        }
        if (random.nextInt(4) == 0) {
            remembered = new TreeMap<>(model);
            rememberedFiles = table.files();
        }
    }

    private void merge(boolean byVector) throws IOException {
        Map<Long, Long> before = new TreeMap<>(model);
        Map<Long, Long> updated = new TreeMap<>();
        List<Row> changes = new ArrayList<>();
        before.forEach(
                (id, amount) -> {
                    int choice = random.nextInt(8);
                    if (choice == 0) {
                        model.remove(id);
                        changes.add(Row.ofKind(RowKind.DELETE, id, amount));
                    } else if (choice < 3) {
                        updated.put(id, amount + 1);
                        changes.add(Row.ofKind(RowKind.UPDATE_BEFORE, id, amount));
                        changes.add(Row.ofKind(RowKind.UPDATE_AFTER, id, amount + 1));
                    }
                });
        model.putAll(updated);
        List<Action> actions;
        if (byVector) {
            actions = table.deletion(row -> !row.getField(1).equals(model.get(Fixtures.id(row))));
            actions.addAll(table.write(rows(updated)));
        } else {
            actions = Fixtures.rewrite(table, rows(model), true);
        }
        if (changeFeed) {
            Collections.shuffle(changes, random);
            actions.addAll(Fixtures.changeFile(table, changes.subList(0, changes.size() / 2)));
            actions.addAll(
                    Fixtures.changeFile(
                            table, changes.subList(changes.size() / 2, changes.size())));
        }
        Collections.shuffle(actions, random);
        table.commit("MERGE", actions);
    }

    private void restore() {
        List<AddFile> now = table.files();
        List<Action> actions = new ArrayList<>();
        now.stream()
                .filter(file -> lacks(rememberedFiles, file))
                .forEach(file -> actions.add(file.remove(1, true)));
        rememberedFiles.stream()
                .filter(file -> lacks(now, file))
                .forEach(file -> actions.add(file.withDataChange(true)));
        table.commit("RESTORE", actions);
        model = new TreeMap<>(remembered);
    }

    private static boolean lacks(List<AddFile> files, AddFile file) {
        return files.stream().noneMatch(other -> other.key().equals(file.key()));
    }

    private static List<Row> rows(Map<Long, Long> amounts) {
        return amounts.entrySet().stream().map(e -> Row.of(e.getKey(), e.getValue())).toList();
    }

    /**
     * Applies a changelog, and fails at the first row that is repeated or out of its key's order.
     */
    static Map<Long, Long> materialize(List<Row> changelog) {
        Map<Long, Long> state = new TreeMap<>();
        for (Row row : changelog) {
            Long amount = (Long) row.getField(1);
            if (row.getKind() == RowKind.DELETE || row.getKind() == RowKind.UPDATE_BEFORE) {
                assertThat(state.remove(Fixtures.id(row)))
                        .as("the value that %s retracts", row)
                        .isEqualTo(amount);
            } else {
                assertThat(state.put(Fixtures.id(row), amount))
                        .as("the value before %s", row)
                        .isNull();
            }
        }
        return state;
    }
}
