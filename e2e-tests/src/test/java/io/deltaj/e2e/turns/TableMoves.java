package io.deltaj.e2e.turns;

import static io.deltaj.e2e.turns.Game.times;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.turns.Awkward.Property;
import io.deltaj.e2e.turns.Game.Move;
import io.deltaj.e2e.turns.Model.Column;

import java.util.List;
import java.util.stream.Stream;

/** The turns that alter, replace and maintain the table. */
record TableMoves(Game game) {
    static final String CONSTRAINT = "no_negative_id";

    List<Move> weighted() {
        return Stream.of(
                        times(3, this::setProperty),
                        times(2, this::setDoubtfulProperty),
                        times(2, this::addConstraint),
                        times(2, this::addColumn),
                        times(1, this::renameColumn),
                        times(1, this::dropColumn),
                        times(2, this::widenColumn),
                        times(1, this::replace),
                        times(4, this::optimize),
                        times(2, this::vacuum),
                        times(2, this::restore),
                        times(1, this::readEarlierVersion))
                .flatMap(List::stream)
                .toList();
    }

    private boolean setProperty(Player engine) {
        set(engine, game.dice.pick(Awkward.PROPERTIES));
        return true;
    }

    private void set(Player engine, Property property) {
        engine.set(property);
        game.model.properties.put(property.key(), property.strict());
    }

    private boolean setDoubtfulProperty(Player engine) {
        if (engine != game.deltaj) {
            return false;
        }
        Property property = game.dice.pick(Awkward.DOUBTFUL_PROPERTIES);
        try {
            engine.set(property);
        } catch (RuntimeException refusal) {
            assertThat(refusal).hasStackTraceContaining(property.key());
        }
        // Spark validates all properties when it alters any.
        game.spark.set(new Property("größe", "it's \"big\""));
        return true;
    }

    /** deltaj adds a constraint only to an empty table, since it does not check existing rows. */
    private boolean addConstraint(Player engine) {
        Model model = game.model;
        if (model.constrained || (engine == game.deltaj && !model.rows.isEmpty())) {
            return false;
        }
        String name = model.id().name();
        String check = (name.matches("[A-Za-z_]+") ? name : Player.quote(name)) + " >= 0";
        if (engine == game.spark) {
            game.spark.alter("ADD CONSTRAINT " + CONSTRAINT + " CHECK (" + check + ")");
        } else {
            engine.set(new Property("delta.constraints." + CONSTRAINT, check));
        }
        model.constrained = true;
        return true;
    }

    private boolean addColumn(Player engine) {
        Model model = game.model;
        if (model.columns.size() >= 10) {
            return false;
        }
        Column column = game.dice.newColumn(model);
        engine.addColumn(column);
        model.columns.add(column);
        model.rows.forEach(row -> row.add(null));
        return true;
    }

    /** Flink cannot rename a partition column. */
    private boolean renameColumn(Player engine) {
        Model model = game.model;
        Column column =
                game.dice.pick(
                        engine == game.spark ? model.otherColumns() : model.alterableColumns());
        mapColumns(engine);
        String name = game.dice.newName(model);
        engine.renameColumn(column, name);
        model.columns.set(model.columns.indexOf(column), new Column(name, column.type()));
        model.partitionColumns.replaceAll(old -> old.equals(column.name()) ? name : old);
        return true;
    }

    private boolean dropColumn(Player engine) {
        Model model = game.model;
        if (model.alterableColumns().size() < 2) {
            return false;
        }
        Column column = game.dice.pick(model.alterableColumns());
        mapColumns(engine);
        engine.dropColumn(column);
        int index = model.columns.indexOf(column);
        model.columns.remove(index);
        model.rows.forEach(row -> row.remove(index));
        return true;
    }

    private void mapColumns(Player engine) {
        if (!game.model.isMapped()) {
            set(engine, Awkward.MAP_BY_NAME);
        }
    }

    private boolean widenColumn(Player engine) {
        Model model = game.model;
        Column column = game.dice.pick(model.alterableColumns());
        ColumnType wider = column.type().wider().orElse(null);
        if (wider == null) {
            return false;
        }
        if (!model.isOn(Awkward.WIDENING)) {
            set(engine, Awkward.WIDEN);
        }
        engine.widenColumn(column, wider);
        int index = model.columns.indexOf(column);
        model.columns.set(index, new Column(column.name(), wider));
        model.rows.forEach(row -> row.set(index, wider.widen(row.get(index))));
        return true;
    }

    /** Keeps the column mapping mode, which Spark does not let a replacement change. */
    private boolean replace(Player engine) {
        String mode = game.model.properties.get(Awkward.MAPPING);
        List<Property> properties =
                game.dice.properties(mode == null ? null : new Property(Awkward.MAPPING, mode));
        Model replacement = game.dice.newTable(properties);
        // Under the feed, Spark replaces no mapped table, and deltaj retypes no mapped column.
        if (mode != null && (engine == game.spark || retypesAColumn(replacement))) {
            replacement.properties.remove(Awkward.CHANGE_FEED);
            properties =
                    properties.stream()
                            .filter(property -> !property.key().equals(Awkward.CHANGE_FEED))
                            .toList();
        }
        game.model = replacement;
        NewRows rows = game.newRows(engine);
        engine.replace(game.model, properties, rows.query());
        game.model.rows.addAll(rows.stored());
        return true;
    }

    private boolean retypesAColumn(Model replacement) {
        for (Column old : game.model.columns) {
            for (Column column : replacement.columns) {
                if (column.name().equalsIgnoreCase(old.name()) && column.type() != old.type()) {
                    return true;
                }
            }
        }
        return false;
    }

    private boolean optimize(Player engine) {
        engine.optimize(game.dice.oneIn(3) ? List.of(game.model.id()) : List.of());
        return true;
    }

    boolean vacuum(Player engine) {
        engine.vacuum();
        game.history.clear();
        return true;
    }

    private boolean restore(Player engine) {
        if (game.history.size() < 2) {
            return false;
        }
        long version = earlierVersion();
        engine.restore(version);
        game.model = game.history.get(version).copy();
        return true;
    }

    private boolean readEarlierVersion(Player engine) {
        if (game.history.size() < 2) {
            return false;
        }
        long version = earlierVersion();
        Model then = game.history.get(version);
        Referee.checkRows(engine, engine.asOf(version), then, Condition.random(game.dice, then));
        return true;
    }

    private long earlierVersion() {
        return game.dice.pick(List.copyOf(game.history.headMap(game.history.lastKey()).keySet()));
    }
}
