package io.deltaj.flink.sink.upsert.model;

import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.flink.options.DeltaOptions.OnBadRow;
import io.deltaj.flink.sink.DeltaSinkBuilder;

import java.util.Comparator;
import java.util.List;

/**
 * One job's merge rule: the options that ask for it, and what it does with one event.
 *
 * @param columns those of the job's input, besides the key
 */
record Rule(Rules rules, List<String> columns, List<String> orderBy) {
    /** The input field that flags a delete. The table lacks it. */
    static final String OP = "op";

    enum Verdict {
        WINS,
        LOSES,
        BAD
    }

    record Outcome(Verdict verdict, KeyState state) {}

    void configure(DeltaSinkBuilder sink) {
        sink.merge(rules.merge());
        if (!orderBy.isEmpty()) {
            sink.orderBy(orderBy.toArray(String[]::new));
        }
        if (rules.flagsDeletes()) {
            sink.deleteWhen("op = 'd'");
        }
        if (rules.rejects()) {
            sink.onBadRow(OnBadRow.REJECT);
        }
    }

    boolean hasField(String name) {
        return name.equals(OP) ? rules.flagsDeletes() : columns.contains(name);
    }

    Outcome apply(KeyState state, Edit edit) {
        if (isBadByItself(edit)) {
            return new Outcome(Verdict.BAD, state.rejecting(edit));
        }
        if (!edit.isPut()) {
            KeyState next = delete(state, edit.entry());
            boolean loses = !orderBy.isEmpty() && next.equals(state);
            return new Outcome(loses ? Verdict.LOSES : Verdict.WINS, next);
        }
        Entry row = put(state, edit.entry());
        if (row == null) {
            return new Outcome(Verdict.LOSES, state);
        }
        return rules.allow(row)
                ? new Outcome(Verdict.WINS, state.withRow(rules.generate(row)))
                : new Outcome(Verdict.BAD, state.rejecting(edit));
    }

    /** Whether the event is a bad row whatever the table holds. */
    boolean isBadByItself(Edit edit) {
        if (edit.key() == Entry.NULL_KEY) {
            return true;
        }
        return edit.isPut()
                ? rules.merge() != Merge.PARTIAL && !rules.allow(edit.entry())
                : !orderBy.isEmpty() && edit.entry().only(orderBy).cells().isEmpty();
    }

    /** Adds a delete to the key's memory, whether or not it has lost to the row. */
    KeyState remember(KeyState state, Entry delete) {
        return orderBy.isEmpty() || isBelowDelete(state, delete)
                ? state
                : state.remembering(orderBy, delete);
    }

    private KeyState delete(KeyState state, Entry event) {
        if (orderBy.isEmpty()) {
            return state.withRow(null);
        }
        boolean rowStays = state.row() != null && compare(state.row(), event) > 0;
        KeyState next = rowStays ? state : state.withRow(null);
        return rowStays && rules.merge() == Merge.REPLACE ? next : remember(next, event);
    }

    /** Returns the key's new row, or null if the put loses. */
    private Entry put(KeyState state, Entry event) {
        Entry row = state.row();
        if (isBelowDelete(state, event)) {
            return null;
        }
        if (row == null) {
            boolean defaults = rules.derives() && !columns.contains(Entry.CITY);
            return defaults ? event.with(Entry.CITY, Rules.DEFAULT_CITY) : event;
        }
        int order = compare(event, row);
        return switch (rules.merge()) {
            case REPLACE -> order >= 0 ? event : null;
            case FIRST -> order < 0 ? event : null;
            case PARTIAL -> order >= 0 ? cover(row, event) : fill(row, event);
        };
    }

    private Entry cover(Entry row, Entry event) {
        Entry merged = row;
        for (String column : columns) {
            if (event.get(column) != null || orderBy.contains(column)) {
                merged = merged.with(column, event.get(column));
            }
        }
        return merged;
    }

    private Entry fill(Entry row, Entry event) {
        Entry merged = row;
        for (String column : columns) {
            if (row.get(column) == null && !orderBy.contains(column)) {
                merged = merged.with(column, event.get(column));
            }
        }
        return merged.equals(row) ? null : merged;
    }

    private boolean isBelowDelete(KeyState state, Entry event) {
        Entry delete = state.deletes().get(orderBy);
        return delete != null && compare(event, delete) < 0;
    }

    private int compare(Entry one, Entry other) {
        Comparator<Integer> nullIsLowest = Comparator.nullsFirst(Comparator.naturalOrder());
        for (String column : orderBy) {
            int order =
                    nullIsLowest.compare((Integer) one.get(column), (Integer) other.get(column));
            if (order != 0) {
                return order;
            }
        }
        return 0;
    }
}
