package io.deltaj.e2e.turns;

import static io.deltaj.e2e.turns.Game.times;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.e2e.turns.Game.Move;
import io.deltaj.e2e.turns.Model.Column;

import java.util.List;
import java.util.stream.Stream;

/** The turns that write rows. */
record RowMoves(Game game) {
    List<Move> weighted() {
        return Stream.of(
                        times(5, this::insert),
                        times(3, this::upsert),
                        times(5, this::delete),
                        times(5, this::update),
                        times(3, this::overwrite),
                        times(2, this::overwriteNamedPartition),
                        times(1, this::truncate),
                        times(2, this::violateConstraint))
                .flatMap(List::stream)
                .toList();
    }

    boolean insert(Player engine) {
        NewRows rows = game.newRows(engine);
        engine.run("INSERT INTO " + engine.table + ' ' + rows.query());
        game.model.rows.addAll(rows.stored());
        return true;
    }

    private boolean upsert(Player engine) {
        Model model = game.model;
        if (model.rows.isEmpty() || (engine == game.deltaj && !model.keyed)) {
            return false;
        }
        long group = (Long) game.dice.pick(model.rows).get(0) / NewRows.GROUP_SIZE;
        NewRows rows = NewRows.random(game.dice, model, engine, group * NewRows.GROUP_SIZE + 1, 1);
        engine.upsert(model, rows.query());
        for (List<Object> row : rows.stored()) {
            model.rows.removeIf(old -> old.get(0).equals(row.get(0)));
            model.rows.add(row);
        }
        return true;
    }

    private boolean delete(Player engine) {
        Model model = game.model;
        if (model.rows.isEmpty()) {
            return false;
        }
        Condition where = Condition.random(game.dice, model);
        engine.run("DELETE FROM " + engine.table + " WHERE " + where.sql(engine));
        model.rows.removeIf(row -> where.matches(engine, model, row));
        return true;
    }

    private boolean update(Player engine) {
        Model model = game.model;
        if (model.rows.isEmpty()) {
            return false;
        }
        Condition where = Condition.random(game.dice, model);
        Column column = game.dice.pick(model.otherColumns());
        Object value = game.dice.value(column);
        engine.run(
                "UPDATE %s SET %s = %s WHERE %s"
                        .formatted(
                                engine.table,
                                Player.quote(column.name()),
                                engine.literal(column.type(), value),
                                where.sql(engine)));
        for (List<Object> row : model.rows) {
            if (where.matches(engine, model, row)) {
                row.set(model.columns.indexOf(column), model.stored(engine, column, value));
            }
        }
        return true;
    }

    private boolean overwrite(Player engine) {
        Model model = game.model;
        boolean dynamic = !model.partitionColumns.isEmpty() && !game.dice.oneIn(4);
        NewRows rows = game.newRows(engine);
        engine.overwrite(dynamic, "", rows.query());
        List<List<Object>> added = rows.stored();
        model.rows.removeIf(
                old -> !dynamic || added.stream().anyMatch(row -> model.inSamePartition(old, row)));
        model.rows.addAll(added);
        return true;
    }

    private boolean overwriteNamedPartition(Player engine) {
        Model model = game.model;
        List<Column> named =
                model.columns.stream()
                        .filter(
                                column ->
                                        model.partitionsBy(column)
                                                && column.type() == ColumnType.STRING)
                        .toList();
        if (named.isEmpty()) {
            return false;
        }
        Column column = game.dice.pick(named);
        if (!(model.stored(engine, column, game.dice.value(column)) instanceof String value)) {
            return false;
        }
        NewRows rows = game.newRows(engine);
        rows.groups().forEach(group -> group.set(model.columns.indexOf(column), value));
        engine.overwrite(
                false,
                " PARTITION (" + Player.quote(column.name()) + " = " + engine.string(value) + ")",
                rows.query(model.columns.stream().filter(other -> !other.equals(column)).toList()));
        model.rows.removeIf(old -> value.equals(model.valueOf(old, column)));
        model.rows.addAll(rows.stored());
        return true;
    }

    private boolean truncate(Player engine) {
        engine.truncate();
        game.model.rows.clear();
        return true;
    }

    private boolean violateConstraint(Player engine) {
        if (!game.model.constrained) {
            return false;
        }
        String query = NewRows.random(game.dice, game.model, engine, -1, 1).query();
        assertThatThrownBy(() -> engine.run("INSERT INTO " + engine.table + ' ' + query))
                .hasStackTraceContaining(TableMoves.CONSTRAINT);
        return true;
    }
}
