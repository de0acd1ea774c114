package io.deltaj.flink.sync.cdc;

import io.deltaj.common.TableError;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;

import org.apache.flink.cdc.common.event.AddColumnEvent;
import org.apache.flink.cdc.common.event.AlterColumnTypeEvent;
import org.apache.flink.cdc.common.event.AlterTableCommentEvent;
import org.apache.flink.cdc.common.event.ChangeEvent;
import org.apache.flink.cdc.common.event.CreateTableEvent;
import org.apache.flink.cdc.common.event.DataChangeEvent;
import org.apache.flink.cdc.common.event.DropColumnEvent;
import org.apache.flink.cdc.common.event.DropTableEvent;
import org.apache.flink.cdc.common.event.RenameColumnEvent;
import org.apache.flink.cdc.common.event.SchemaChangeEvent;
import org.apache.flink.cdc.common.event.TruncateTableEvent;
import org.apache.flink.cdc.common.pipeline.SchemaChangeBehavior;
import org.apache.flink.cdc.common.schema.Column;
import org.apache.flink.cdc.common.schema.Schema;
import org.apache.flink.cdc.common.utils.SchemaUtils;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Follows the schema in which Flink CDC sends one table's rows, and translates the table's events.
 *
 * <p>A writer that meets a table before its CreateTableEvent, as after a restore, gets one that is
 * made up from the registry's latest schema. The real one, or changes that the made-up one already
 * has, may follow.
 */
final class CdcTable {
    private final SourceTable name;
    private final SchemaChangeBehavior behavior;
    private final Supplier<StoredColumns> stored;

    /** Where a route merges tables, other subtasks go on sending rows without an added column. */
    private final Map<Integer, RecordLayout> narrower = new HashMap<>();

    private @Nullable RecordLayout layout;

    /**
     * The schema if a column that was added again is there twice, as Flink CDC has it under {@code
     * lenient}, where the dropped column stayed. Only the next row tells that from a repeated
     * change.
     */
    private @Nullable Schema doubled;

    private boolean undefined;
    private boolean dropped;

    /** Whether the schema is still that of the CreateTableEvent, and so may be ahead. */
    private boolean asCreated;

    /**
     * @param stored reads the target table, which is rarely needed
     */
    CdcTable(SourceTable name, SchemaChangeBehavior behavior, Supplier<StoredColumns> stored) {
        this.name = name;
        this.behavior = behavior;
        this.stored = stored;
    }

    List<SyncEvent> translate(ChangeEvent event) {
        if (event instanceof CreateTableEvent create) {
            create(create.getSchema());
            return List.of();
        } else if (event instanceof AddColumnEvent add) {
            return List.of(add(add));
        } else if (event instanceof DropTableEvent) {
            // The schema stays, because Flink CDC keeps it and swallows the next CreateTableEvent.
            undefined = false;
            dropped = true;
            return List.of(new SyncEvent.DropTable(name));
        } else if (event instanceof RenameColumnEvent rename) {
            return rename(rename);
        } else if (event instanceof AlterColumnTypeEvent alter) {
            return List.of(retype(alter));
        }
        List<SyncEvent> events = new ArrayList<>(takeDefinition());
        dropped = false;
        if (event instanceof DataChangeEvent change) {
            layoutOf(change).translate(change, events);
        } else if (event instanceof TruncateTableEvent) {
            events.add(new SyncEvent.TruncateTable(name));
        } else if (event instanceof DropColumnEvent drop) {
            drop.getDroppedColumnNames().stream()
                    .filter(column -> asCreated || has(column))
                    .forEach(column -> events.add(new SyncEvent.DropColumn(name, column)));
            evolve(schema -> SchemaUtils.applySchemaChangeEvent(schema, drop));
        } else if (!(event instanceof AlterTableCommentEvent)) {
            throw TableError.in(
                            name,
                            "deltaj does not know Flink CDC's %s",
                            event.getClass().getSimpleName())
                    .remedy(
                            "Use Flink CDC 3.6, or name that kind of change in 'exclude.schema.changes'");
        }
        return events;
    }

    /**
     * Returns what the CreateTableEvent said, once. It waits for the next event or barrier, because
     * it may have a column whose AddColumnEvent follows, and only that fills the stored rows.
     */
    List<SyncEvent> takeDefinition() {
        if (!undefined) {
            return List.of();
        }
        undefined = false;
        return List.of(new SyncEvent.DefineTable(name, layout().stored()));
    }

    private void create(Schema schema) {
        if (layout != null && !dropped) {
            return;
        }
        // Flink CDC's registry keeps the old name of a key column that was renamed.
        List<String> key = schema.primaryKeys();
        if (!schema.getColumnNames().containsAll(key)) {
            List<String> storedKey = stored.get().key();
            key = storedKey.isEmpty() ? key : storedKey;
        }
        layout = new RecordLayout(name, schemaOf(schema.getColumns(), key, schema.partitionKeys()));
        narrower.clear();
        doubled = null;
        undefined = true;
        asCreated = true;
        dropped = false;
    }

    private SyncEvent add(AddColumnEvent add) {
        RecordLayout before = layout();
        List<AddColumnEvent.ColumnWithPosition> fresh =
                add.getAddedColumns().stream()
                        .filter(added -> !has(added.getAddColumn().getName()))
                        .toList();
        if (doubled != null || fresh.size() < add.getAddedColumns().size()) {
            doubled =
                    SchemaUtils.applySchemaChangeEvent(
                            Objects.requireNonNullElse(doubled, before.sent()), add);
        }
        narrower.put(before.arity(), before);
        asCreated = false;
        layout =
                new RecordLayout(
                        name,
                        SchemaUtils.applySchemaChangeEvent(
                                before.sent(), new AddColumnEvent(add.tableId(), fresh)));
        undefined = false;
        dropped = false;
        List<Column> filled =
                add.getAddedColumns().stream()
                        .map(AddColumnEvent.ColumnWithPosition::getAddColumn)
                        .filter(column -> !mayBeRenamed(column, before.sent()))
                        .toList();
        return new SyncEvent.DefineTable(name, ColumnDefaults.addTo(name, layout.stored(), filled));
    }

    /**
     * Under {@code lenient} a rename arrives as an added copy of the column, default included. The
     * stored rows do not have that default: their values are in the old column.
     */
    private boolean mayBeRenamed(Column added, Schema before) {
        return behavior == SchemaChangeBehavior.LENIENT
                && before.getColumns().stream()
                        .anyMatch(
                                old ->
                                        !old.getName().equals(added.getName())
                                                && old.getType()
                                                        .nullable()
                                                        .equals(added.getType().nullable())
                                                && Objects.equals(
                                                        old.getComment(), added.getComment())
                                                && Objects.equals(
                                                        old.getDefaultValueExpression(),
                                                        added.getDefaultValueExpression()));
    }

    private List<SyncEvent> rename(RenameColumnEvent event) {
        List<String> columns = layout().sent().getColumnNames();
        Renames all = new Renames(event.getNameMapping());
        Renames due = all.within(columns);
        // The schema has these renames already, and the table lacks them.
        if (asCreated
                && !columns.containsAll(all.names().keySet())
                && stored.get().names().containsAll(all.names().keySet())) {
            requireUnused(event);
            evolve(
                    schema ->
                            schemaOf(
                                    schema.getColumns(),
                                    all.applyTo(schema.primaryKeys()),
                                    all.applyTo(schema.partitionKeys())));
            return all.oneByOne(name);
        }
        List<SyncEvent> events = new ArrayList<>(takeDefinition());
        events.addAll(due.oneByOne(name));
        evolve(
                schema ->
                        schemaOf(
                                SchemaUtils.applySchemaChangeEvent(
                                                schema,
                                                new RenameColumnEvent(event.tableId(), due.names()))
                                        .getColumns(),
                                due.applyTo(schema.primaryKeys()),
                                due.applyTo(schema.partitionKeys())));
        return events;
    }

    private SyncEvent retype(AlterColumnTypeEvent event) {
        Schema before = layout().sent();
        boolean known =
                before.getColumns()
                        .equals(SchemaUtils.applySchemaChangeEvent(before, event).getColumns());
        if (asCreated
                && known
                && event.hasPreSchema()
                && !event.getOldTypeMapping().equals(event.getTypeMapping())) {
            requireUnused(event);
        }
        evolve(schema -> SchemaUtils.applySchemaChangeEvent(schema, event));
        undefined = false;
        return new SyncEvent.DefineTable(name, layout().stored());
    }

    /** After a failover the registry may apply a change before a slow writer has flushed for it. */
    private void requireUnused(SchemaChangeEvent event) {
        if (!undefined) {
            throw TableError.in(
                            name,
                            "rows were read in a schema that Flink CDC gave too early, before this change: %s",
                            event)
                    .remedy("Restart the job from its latest checkpoint");
        }
    }

    private void evolve(UnaryOperator<Schema> change) {
        layout = new RecordLayout(name, change.apply(layout().sent()));
        doubled = doubled == null ? null : change.apply(doubled);
        asCreated = false;
        narrower.clear();
    }

    /** A record holds bytes without names or types, so a wrong schema would read wrong values. */
    private RecordLayout layoutOf(DataChangeEvent change) {
        int arity = Objects.requireNonNullElse(change.after(), change.before()).getArity();
        if (doubled != null && doubled.getColumnCount() == arity) {
            layout = new RecordLayout(name, doubled);
            doubled = null;
        }
        if (layout().arity() == arity) {
            doubled = null;
            return layout();
        }
        RecordLayout earlier = narrower.get(arity);
        if (earlier == null) {
            throw TableError.in(
                            name,
                            "Flink CDC sent a row of %d fields for the columns %s",
                            arity,
                            layout().sent().getColumnNames())
                    .remedy(
                            "If a route merges tables of different columns, merge them with 'sync.table-name' instead");
        }
        return earlier;
    }

    private boolean has(String column) {
        return layout().sent().getColumnNames().contains(column);
    }

    private RecordLayout layout() {
        if (layout == null) {
            throw TableError.in(name, "Flink CDC sent a change before the table's schema")
                    .remedy("Do not exclude 'create.table' from the schema changes");
        }
        return layout;
    }

    /** The builder would refuse a column that is there twice. */
    private static Schema schemaOf(
            List<Column> columns, List<String> key, List<String> partitionKeys) {
        return Schema.newBuilder()
                .primaryKey(key)
                .partitionKey(partitionKeys)
                .build()
                .copy(columns);
    }
}
