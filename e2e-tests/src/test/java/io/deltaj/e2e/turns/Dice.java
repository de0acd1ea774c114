package io.deltaj.e2e.turns;

import io.deltaj.e2e.turns.Awkward.Property;
import io.deltaj.e2e.turns.Model.Column;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Makes every random choice, from one seed. */
final class Dice {
    private static final int VALUES_PER_COLUMN = 4;

    private final SplittableRandom random;
    private final Map<Column, List<Object>> valuesByColumn = new HashMap<>();

    Dice(long seed) {
        random = new SplittableRandom(seed);
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    boolean oneIn(int cases) {
        return below(cases) == 0;
    }

    <T> T pick(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    /** Draws from a few values for each column, so that rows share partitions and match filters. */
    Object value(Column column) {
        List<Object> values = valuesByColumn.computeIfAbsent(column, c -> new ArrayList<>());
        while (values.size() < VALUES_PER_COLUMN) {
            values.add(pick(column.type().values));
        }
        return oneIn(6) ? null : pick(values);
    }

    String newName(Model model) {
        return pick(
                Stream.concat(
                                Awkward.COLUMNS.stream(),
                                model.isMapped() ? Awkward.MAPPED_COLUMNS.stream() : Stream.empty())
                        .filter(
                                name ->
                                        model.columns.stream()
                                                .noneMatch(c -> c.name().equals(name)))
                        .toList());
    }

    Column newColumn(Model model) {
        return new Column(
                newName(model), oneIn(4) ? ColumnType.STRING : pick(List.of(ColumnType.values())));
    }

    /** Returns properties for a new table, with the given column mapping or else none. */
    List<Property> properties(Property mapping) {
        Map<String, Property> byKey = new LinkedHashMap<>();
        Stream.of(Awkward.VECTORS, Awkward.FEED)
                .filter(property -> oneIn(2))
                .forEach(property -> byKey.put(property.key(), property));
        Stream.generate(() -> pick(Awkward.PROPERTIES))
                .limit(3)
                .forEach(property -> byKey.put(property.key(), property));
        if (mapping != null) {
            byKey.put(mapping.key(), mapping);
        }
        return List.copyOf(byKey.values());
    }

    /** Returns an empty table with up to two partition columns, anywhere among its columns. */
    Model newTable(List<Property> properties) {
        Model model = new Model();
        properties.forEach(property -> model.properties.put(property.key(), property.strict()));
        model.columns.add(new Column(newName(model), ColumnType.BIGINT));
        for (int i = 0; i < 3; i++) {
            model.columns.add(newColumn(model));
        }
        List<ColumnType> flat =
                Stream.of(ColumnType.values()).filter(type -> !type.isNested()).toList();
        for (int i = pick(List.of(0, 1, 1, 2, 2)); i > 0; i--) {
            Column column = new Column(newName(model), oneIn(2) ? ColumnType.STRING : pick(flat));
            model.columns.add(1 + below(model.columns.size()), column);
            model.partitionColumns.add(column.name());
        }
        return model;
    }
}
