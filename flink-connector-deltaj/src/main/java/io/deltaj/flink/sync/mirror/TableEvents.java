package io.deltaj.flink.sync.mirror;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.mode.Subtask;
import io.deltaj.flink.sink.reject.BadRowPolicy;
import io.deltaj.flink.sink.writer.PropertyCheck;
import io.deltaj.flink.sync.alter.DroppedTable;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.flink.sync.step.Step;
import io.deltaj.log.action.Metadata;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.function.BiConsumerWithException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/** Applies events to one table that exists, from when it is opened until it is deleted. */
final class TableEvents implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(TableEvents.class);

    private final SyncSpec spec;
    private final ProjectedTable table;
    private final SourceOrder order;
    private final TableSources sources;
    private final OpenFiles files;
    private final RouteCache routes;
    private final RecentRows recent;
    private final OlderRows older;
    private final OrderedRows rows;

    /** Whether the log was read since the last barrier. */
    private boolean current = true;

    private boolean dropped;
    private boolean lacksColumns;

    /** Whether the drop was committed at the last barrier, or before the table was opened. */
    private boolean dropWasCommitted;

    private @Nullable BadRowPolicy policy;

    /** {@code badInput} takes a row that is refused when a late truncate applies it again. */
    TableEvents(
            SyncSpec spec,
            ProjectedTable table,
            WriterResources resources,
            Subtask subtask,
            BiConsumerWithException<SyncEvent, BadRowException, IOException> badInput) {
        this.spec = spec;
        this.table = table;
        this.order = new SourceOrder(table);
        this.recent = table.trail().recent;
        this.sources = new TableSources(table, spec.names());
        this.files = new OpenFiles(table, order, resources, subtask);
        this.older = new OlderRows(table);
        table.onAlteration(recent::altered);
        table.onAlteration(older::altered);
        this.routes = new RouteCache(table, files, spec.timeZone());
        this.rows =
                new OrderedRows(
                        table,
                        order,
                        sources,
                        routes,
                        older,
                        new MovedKeys(table),
                        files,
                        this::alter,
                        badInput);
        followDefinition();
        this.dropWasCommitted = dropped;
        try {
            PropertyCheck.run(spec.optionsOf(table.ref()), table.snapshot());
        } catch (DeltaException differing) {
            LOG.warn("{}", differing.getMessage());
        }
    }

    /** Reads the log, unless it has done so since the last barrier. */
    void catchUp() {
        if (!current) {
            table.refresh();
            followDefinition();
            current = true;
        }
    }

    private void followDefinition() {
        dropped = table.isDropped();
        lacksColumns = SourceDefinition.lacksColumns(table.metadata());
        policy = null;
        routes.forgetRefusals();
        order.follow();
        older.follow();
    }

    /** Returns false if the event is skipped, because a later one has overtaken it. */
    boolean apply(SourceTable source, SyncEvent event) throws IOException {
        if (dropped) {
            SourceSchema schema = schemaOf(event);
            if (schema == null) {
                return true;
            }
            alter(new Alteration.Recreate(definitionFor(source, schema, event)));
        }
        if (!sources.contains(source)) {
            Alteration adding = sources.adding(source, columnsOf(event));
            BadInput.check(
                    table.ref(),
                    Reason.TABLE,
                    () ->
                            TableInput.ofAllColumns(
                                            table.options(), table.metadata(), spec.timeZone())
                                    .layout(table.expected()));
            alter(adding);
        }
        SourceSchema first = lacksColumns ? columnsOf(event) : null;
        if (first != null) {
            alter(
                    new Alteration.Recreate(
                            SourceDefinition.succeeding(
                                    table.metadata(), definitionFor(source, first, event))));
        }
        if (event instanceof SyncEvent.RowChange change) {
            return rows.apply(change);
        } else if (event instanceof SyncEvent.TruncateTable truncate) {
            return rows.truncate(source, truncate.position());
        } else if (event instanceof SyncEvent.DefineTable define) {
            routes.of(define.schema());
        } else if (event instanceof SyncEvent.RenameColumn rename) {
            rename(rename);
        } else if (event instanceof SyncEvent.DropColumn drop) {
            // The other sources may still have the column.
            if (!sources.areSeveral()) {
                alter(new Alteration.Remove(drop.column()));
            }
        } else {
            sources.requireOnly(source, "drop");
            alter(new Alteration.Drop());
            table.trail().forgetPositions();
        }
        return true;
    }

    /** Returns the schema of an event that creates a missing table, and null for any other. */
    static @Nullable SourceSchema schemaOf(SyncEvent event) {
        return event instanceof SyncEvent.TruncateTable truncate && truncate.position() != null
                ? SourceDefinition.UNKNOWN_COLUMNS
                : columnsOf(event);
    }

    static @Nullable SourcePosition positionOf(SyncEvent event) {
        if (event instanceof SyncEvent.RowChange change) {
            return change.position();
        }
        return event instanceof SyncEvent.TruncateTable truncate ? truncate.position() : null;
    }

    private static @Nullable SourceSchema columnsOf(SyncEvent event) {
        if (event instanceof SyncEvent.RowChange change) {
            return change.schema();
        }
        return event instanceof SyncEvent.DefineTable define ? define.schema() : null;
    }

    private Metadata definitionFor(SourceTable source, SourceSchema schema, SyncEvent event) {
        Metadata definition = SourceDefinition.of(spec.optionsOf(table.ref()), source, schema);
        return OlderRows.withFirstDefaults(table.ref(), definition, event);
    }

    private void alter(Alteration alteration) throws IOException {
        files.alter(alteration);
        followDefinition();
    }

    private void rename(SyncEvent.RenameColumn rename) throws IOException {
        if (table.metadata().columns().find(rename.column()).isPresent()) {
            sources.requireOnly(rename.table(), "renamed column `" + rename.column() + "`");
            alter(new Alteration.Rename(rename.column(), rename.newName()));
        }
    }

    BadRowPolicy policy() {
        if (policy == null) {
            policy = BadRowPolicy.of(table.options());
        }
        return policy;
    }

    /** Returns false if the table is not the place for that source's rejected row. */
    boolean reject(SourceTable source, SyncEvent event, RowData rejected) throws IOException {
        if (dropped || sources.collidesWith(source)) {
            return false;
        }
        if (event instanceof SyncEvent.RowChange change
                && change.row().getRowKind() == RowKind.UPDATE_AFTER) {
            files.refusedUpdate(change);
            recent.refused(change);
        }
        return files.reject(rejected);
    }

    TableRef ref() {
        return table.ref();
    }

    OpenFiles files() {
        return files;
    }

    void freeMemory() throws IOException {
        files.freeMemory();
        recent.closeChunk();
    }

    /** Returns the steps since the last barrier. It reads the log only if it awaits a commit. */
    List<Step> flush(boolean endOfInput) throws IOException {
        files.flush(endOfInput);
        recent.closeChunk();
        if (!current && !isSettled()) {
            catchUp();
        }
        current = false;
        return table.takeSteps();
    }

    /**
     * Deletes the table if an earlier barrier found its drop committed, and returns whether it is
     * gone. At that barrier the committer may still have been repeating its request, which would
     * put a stray commit into the emptied folder. It must have ended before it passed the barrier.
     */
    boolean finishDrop() throws IOException {
        boolean seenBefore = dropWasCommitted;
        dropWasCommitted = dropped && !table.awaitsAny();
        if (!dropWasCommitted || !seenBefore) {
            return false;
        }
        files.close();
        return DroppedTable.finish(spec.directory(), table.name(), table.metadata().id());
    }

    boolean isSettled() {
        return !current && !dropped && !table.awaitsAny();
    }

    void leaveTrail(TrailStore trails) {
        recent.closeChunk();
        trails.leave(table.metadata().id(), table.trail());
    }

    @Override
    public void close() throws IOException {
        files.close();
    }
}
