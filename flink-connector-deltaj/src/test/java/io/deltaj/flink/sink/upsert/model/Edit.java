package io.deltaj.flink.sink.upsert.model;

import org.apache.flink.types.RowKind;

/**
 * A row of a sink's input.
 *
 * @param flagged whether it meets the sink's {@code delete-when}
 */
record Edit(RowKind kind, Entry entry, boolean flagged) {
    Edit(RowKind kind, Entry entry) {
        this(kind, entry, false);
    }

    int key() {
        return entry.key();
    }

    boolean isPut() {
        return !flagged && (kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER);
    }

    @Override
    public String toString() {
        return kind.shortString() + (flagged ? " flagged " : " ") + entry;
    }
}
