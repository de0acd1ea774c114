package io.deltaj.e2e.turns;

import static java.util.stream.Collectors.joining;

import io.deltaj.e2e.turns.Model.Column;

import java.util.ArrayList;
import java.util.List;

/** Rows to write, as a query and as the model gets them. Each group differs only in its ids. */
record NewRows(Model model, Player writer, List<List<Object>> groups) {
    static final int GROUP_SIZE = 3;

    static NewRows random(Dice dice, Model model, Player writer, long firstId, int groupCount) {
        List<List<Object>> groups = new ArrayList<>();
        for (int i = 0; i < groupCount; i++) {
            List<Object> group = new ArrayList<>(List.of(firstId + (long) i * GROUP_SIZE));
            model.otherColumns().forEach(column -> group.add(dice.value(column)));
            groups.add(group);
        }
        return new NewRows(model, writer, groups);
    }

    String query() {
        return query(model.columns);
    }

    String query(List<Column> columns) {
        return groups.stream().map(group -> select(group, columns)).collect(joining(" UNION ALL "));
    }

    private String select(List<Object> group, List<Column> columns) {
        return columns.stream()
                .map(
                        column ->
                                writer.literal(column.type(), model.valueOf(group, column))
                                        + (column.equals(model.id()) ? " + i AS " : " AS ")
                                        + Player.quote(column.name()))
                .collect(joining(", ", "SELECT ", " FROM (VALUES (0), (1), (2)) AS n (i)"));
    }

    List<List<Object>> stored() {
        List<List<Object>> rows = new ArrayList<>();
        for (List<Object> group : groups) {
            for (int i = 0; i < GROUP_SIZE; i++) {
                List<Object> row = new ArrayList<>(List.of((Long) group.get(0) + i));
                for (Column column : model.otherColumns()) {
                    row.add(model.stored(writer, column, model.valueOf(group, column)));
                }
                rows.add(row);
            }
        }
        return rows;
    }
}
