package io.deltaj.e2e.turns;

import io.deltaj.e2e.turns.Awkward.Property;
import io.deltaj.log.DeltaLog;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * One table, on which the engines take turns. After each turn both must read what the model has.
 */
final class Game {
    final Dice dice;
    final SparkEngine spark;
    final DeltajEngine deltaj;

    /** The model at each version whose files no vacuum has deleted. */
    final NavigableMap<Long, Model> history = new TreeMap<>();

    Model model;

    private final DeltaLog log;
    private long nextId;

    /** A kind of turn. It changes the table and the model alike. */
    interface Move {
        /** Returns false, having changed nothing, if the table does not allow the move now. */
        boolean play(Player engine);
    }

    Game(long seed, Path warehouse, List<String> statements) {
        dice = new Dice(seed);
        String name = dice.pick(Awkward.TABLES);
        Path folder = warehouse.resolve("default.db").resolve(name);
        spark = new SparkEngine(folder, statements);
        deltaj = new DeltajEngine(warehouse, name, statements);
        log = DeltaLog.forTable(folder.toString());
    }

    void play(int turns) {
        RowMoves rows = new RowMoves(this);
        TableMoves table = new TableMoves(this);
        List<Move> moves = new ArrayList<>(rows.weighted());
        moves.addAll(table.weighted());

        takeTurn(eitherEngine(), List.of(this::create));
        takeTurn(deltaj, List.of(rows::insert));
        for (int turn = 0; turn < turns; turn++) {
            takeTurn(eitherEngine(), moves);
        }
        // A file that the other engine's log entry does not protect shows only after a vacuum.
        takeTurn(spark, List.of(table::vacuum));
        takeTurn(deltaj, List.of(table::vacuum));
    }

    private void takeTurn(Player engine, List<Move> moves) {
        long versionBefore = log.update().getVersion();
        Model before = history.get(versionBefore);
        boolean played;
        do {
            played = dice.pick(moves).play(engine);
        } while (!played);
        long version = log.update().getVersion();
        history.put(version, model.copy());

        Condition filter = Condition.random(dice, model);
        Referee.checkRows(deltaj, deltaj.table, model, filter);
        Referee.checkRows(spark, spark.table, model, filter);
        if (version > versionBefore && before != null && hasFeedOfChangedRows(before)) {
            Referee.checkChanges(
                    engine == spark ? deltaj : spark, versionBefore + 1, before, model);
        }
    }

    private boolean hasFeedOfChangedRows(Model before) {
        return before.isOn(Awkward.CHANGE_FEED)
                && model.isOn(Awkward.CHANGE_FEED)
                && before.columns.equals(model.columns)
                && !before.rows.equals(model.rows);
    }

    private boolean create(Player engine) {
        Property mapping =
                dice.oneIn(3) ? dice.pick(List.of(Awkward.MAP_BY_NAME, Awkward.MAP_BY_ID)) : null;
        List<Property> properties = dice.properties(mapping);
        model = dice.newTable(properties);
        if (dice.oneIn(3)) {
            NewRows rows = newRows(engine);
            engine.create(model, properties, rows.query());
            model.rows.addAll(rows.stored());
        } else {
            model.keyed = engine == deltaj && dice.oneIn(2);
            engine.create(model, properties, null);
        }
        return true;
    }

    /** Returns rows with ids that the table has never had. */
    NewRows newRows(Player writer) {
        int groups = 1 + dice.below(3);
        NewRows rows = NewRows.random(dice, model, writer, nextId, groups);
        nextId += (groups + 1L) * NewRows.GROUP_SIZE;
        return rows;
    }

    private Player eitherEngine() {
        return dice.oneIn(2) ? spark : deltaj;
    }

    static List<Move> times(int weight, Move move) {
        return Collections.nCopies(weight, move);
    }
}
