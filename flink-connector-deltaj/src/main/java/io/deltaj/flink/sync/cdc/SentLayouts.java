package io.deltaj.flink.sync.cdc;

import io.deltaj.common.TableError;
import io.deltaj.flink.sync.event.SourceTable;

import org.apache.flink.cdc.common.event.AddColumnEvent;
import org.apache.flink.cdc.common.event.DataChangeEvent;
import org.apache.flink.cdc.common.schema.Schema;
import org.apache.flink.cdc.common.utils.SchemaUtils;
import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;

/** The layouts in which one table's rows can arrive. Only a row's number of fields tells which. */
final class SentLayouts {
    private final SourceTable name;

    /** Where a route merges tables, other subtasks go on sending rows without an added column. */
    private final Map<Integer, RecordLayout> narrower = new HashMap<>();

    private RecordLayout latest;

    /**
     * The schema if a column that was added again is there twice, as Flink CDC has it under {@code
     * lenient}, where the dropped column stayed. Only the next row tells that from a repeated
     * change.
     */
    private @Nullable Schema doubled;

    SentLayouts(SourceTable name, Schema schema) {
        this.name = name;
        this.latest = new RecordLayout(name, schema);
    }

    RecordLayout latest() {
        return latest;
    }

    boolean has(String column) {
        return latest.sent().getColumnNames().contains(column);
    }

    void add(AddColumnEvent add) {
        List<AddColumnEvent.ColumnWithPosition> fresh =
                add.getAddedColumns().stream()
                        .filter(added -> !has(added.getAddColumn().getName()))
                        .toList();
        if (doubled != null || fresh.size() < add.getAddedColumns().size()) {
            doubled =
                    SchemaUtils.applySchemaChangeEvent(
                            Objects.requireNonNullElse(doubled, latest.sent()), add);
        }
        narrower.put(latest.arity(), latest);
        latest =
                new RecordLayout(
                        name,
                        SchemaUtils.applySchemaChangeEvent(
                                latest.sent(), new AddColumnEvent(add.tableId(), fresh)));
    }

    void evolve(UnaryOperator<Schema> change) {
        latest = new RecordLayout(name, change.apply(latest.sent()));
        doubled = doubled == null ? null : change.apply(doubled);
        narrower.clear();
    }

    /** A record holds bytes without names or types, so a wrong schema would read wrong values. */
    RecordLayout of(DataChangeEvent change) {
        int arity = Objects.requireNonNullElse(change.after(), change.before()).getArity();
        if (doubled != null && doubled.getColumnCount() == arity) {
            latest = new RecordLayout(name, doubled);
        }
        if (latest.arity() == arity) {
            doubled = null;
            return latest;
        }
        RecordLayout earlier = narrower.get(arity);
        if (earlier == null) {
            throw TableError.in(
                            name,
                            "Flink CDC sent a row of %d fields for the columns %s",
                            arity,
                            latest.sent().getColumnNames())
                    .remedy(
                            "If a route merges tables of different columns, merge them with 'sync.table-name' instead");
        }
        return earlier;
    }
}
