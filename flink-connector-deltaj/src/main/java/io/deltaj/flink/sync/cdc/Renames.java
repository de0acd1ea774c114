package io.deltaj.flink.sync.cdc;

import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The renames of one event, from old to new names. They happen at once. */
record Renames(Map<String, String> names) {
    private static final String ASIDE = "_deltaj_renamed_";

    /** Returns those that change one of these columns. */
    Renames within(List<String> columns) {
        Map<String, String> some = new LinkedHashMap<>(names);
        some.entrySet()
                .removeIf(
                        pair ->
                                !columns.contains(pair.getKey())
                                        || pair.getKey().equals(pair.getValue()));
        return new Renames(some);
    }

    List<String> applyTo(List<String> columns) {
        return columns.stream().map(column -> names.getOrDefault(column, column)).toList();
    }

    /** Returns whether the names only change places, so that no name tells if that has happened. */
    boolean isSwap() {
        return !names.isEmpty() && names.keySet().containsAll(names.values());
    }

    /** Returns the columns that it renames, in their order. */
    List<String> among(List<String> columns) {
        return columns.stream().filter(names::containsKey).toList();
    }

    /** Goes through temporary names if a new name is free only after another rename. */
    List<SyncEvent> oneByOne(SourceTable table) {
        boolean overlap =
                names.size() > 1
                        && names.values().stream()
                                .anyMatch(
                                        taken ->
                                                names.keySet().stream()
                                                        .anyMatch(taken::equalsIgnoreCase));
        String prefix = overlap ? ASIDE : "";
        List<SyncEvent> events = new ArrayList<>();
        if (overlap) {
            names.keySet()
                    .forEach(
                            old ->
                                    events.add(
                                            new SyncEvent.RenameColumn(table, old, prefix + old)));
        }
        names.forEach(
                (old, renamed) ->
                        events.add(new SyncEvent.RenameColumn(table, prefix + old, renamed)));
        return events;
    }
}
