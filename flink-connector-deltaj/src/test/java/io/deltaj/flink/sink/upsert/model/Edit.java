package io.deltaj.flink.sink.upsert.model;

import org.apache.flink.types.RowKind;

/** A row of a sink's input. */
record Edit(RowKind kind, Entry entry) {
    boolean isPut() {
        return kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER;
    }

    @Override
    public String toString() {
        return isPut() ? entry.toString() : "-" + entry.key();
    }
}
