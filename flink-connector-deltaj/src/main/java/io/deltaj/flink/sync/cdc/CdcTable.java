package io.deltaj.flink.sync.cdc;

import io.deltaj.common.TableError;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;

import org.apache.flink.cdc.common.data.binary.BinaryRecordData;
import org.apache.flink.cdc.common.data.binary.BinarySegmentUtils;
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
import org.apache.flink.cdc.common.schema.Column;
import org.apache.flink.cdc.common.schema.Schema;
import org.apache.flink.cdc.common.utils.SchemaUtils;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
    private final Supplier<StoredColumns> stored;

    private @Nullable SentLayouts layouts;
    private boolean undefined;
    private boolean dropped;

    /** Whether the schema is still that of the CreateTableEvent, and so may be ahead. */
    private boolean asCreated;

    /**
     * @param stored reads the target table, which is rarely needed
     */
    CdcTable(SourceTable name, Supplier<StoredColumns> stored) {
        this.name = name;
        this.stored = stored;
    }

    List<SyncEvent> translate(ChangeEvent event) {
        if (event instanceof CreateTableEvent create) {
            create(create.getSchema());
            return List.of();
        } else if (event instanceof DataChangeEvent row && ChangeGuard.isOfReturnedTable(row)) {
            // The schema that was made up for this row must not bring the table back.
            undefined = false;
            return List.of(returned(row));
        } else if (event instanceof AddColumnEvent add) {
            return List.of(add(add));
        } else if (event instanceof DropTableEvent) {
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
            layouts().of(change).translate(change, events);
        } else if (event instanceof TruncateTableEvent) {
            events.add(new SyncEvent.TruncateTable(name));
        } else if (event instanceof DropColumnEvent drop) {
            drop.getDroppedColumnNames().stream()
                    .filter(column -> asCreated || layouts().has(column))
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

    /** Its fields may have other types than the schema says, so only their bytes are kept. */
    private SyncEvent returned(DataChangeEvent row) {
        return new SyncEvent.Unreadable(
                name,
                row.after() instanceof BinaryRecordData record
                        ? Map.of(
                                "record",
                                Base64.getEncoder()
                                        .encodeToString(
                                                BinarySegmentUtils.copyToBytes(
                                                        record.getSegments(),
                                                        record.getOffset(),
                                                        record.getSizeInBytes())))
                        : Map.of(),
                "the table was dropped and created again, and Flink CDC does not pass on its new columns",
                "Submit the pipeline without its state, so that it takes a new snapshot, or name the table in 'sync.exclude'");
    }

    private void create(Schema schema) {
        if (layouts != null && !dropped) {
            return;
        }
        // Flink CDC's registry keeps the old name of a key column that was renamed.
        List<String> key = schema.primaryKeys();
        if (!schema.getColumnNames().containsAll(key)) {
            List<String> storedKey = stored.get().key();
            key = storedKey.isEmpty() ? key : storedKey;
        }
        layouts = new SentLayouts(name, schemaOf(schema.getColumns(), key, schema.partitionKeys()));
        undefined = true;
        asCreated = true;
        dropped = false;
    }

    private SyncEvent add(AddColumnEvent add) {
        layouts().add(add);
        asCreated = false;
        undefined = false;
        dropped = false;
        List<Column> added =
                add.getAddedColumns().stream()
                        .map(AddColumnEvent.ColumnWithPosition::getAddColumn)
                        .toList();
        return new SyncEvent.DefineTable(
                name, ColumnDefaults.addTo(name, layout().stored(), added));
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
        if (asCreated && due.isSwap()) {
            List<String> storedOrder = due.among(stored.get().names());
            if (storedOrder.size() == due.names().size()
                    && !storedOrder.equals(due.among(columns))) {
                throw tooEarly(event);
            }
        }
        // The MySQL source splits one statement's swap into renames that Flink CDC cannot follow.
        if (Set.copyOf(due.applyTo(columns)).size() < Set.copyOf(columns).size()) {
            throw TableError.in(name, "the rename %s gives two columns one name", due.names())
                    .remedy(
                            "Swap names through a third name. Drop the table, and submit the pipeline without its state");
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
            throw tooEarly(event);
        }
    }

    private RuntimeException tooEarly(SchemaChangeEvent event) {
        return TableError.in(
                        name, "Flink CDC gave a schema too early, before this change: %s", event)
                .remedy("Restart the job from its latest checkpoint");
    }

    private void evolve(UnaryOperator<Schema> change) {
        layouts().evolve(change);
        asCreated = false;
    }

    private RecordLayout layout() {
        return layouts().latest();
    }

    private SentLayouts layouts() {
        if (layouts == null) {
            throw TableError.in(name, "Flink CDC sent a change before the table's schema")
                    .remedy("Do not exclude 'create.table' from the schema changes");
        }
        return layouts;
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
