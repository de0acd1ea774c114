package io.deltaj.flink.sync.mirror;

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

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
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

    /** Whether the log was read since the last barrier. */
    private boolean current = true;

    private boolean dropped;

    /** Whether the last barrier found the drop committed. */
    private boolean dropWasCommitted;

    private @Nullable BadRowPolicy policy;

    TableEvents(SyncSpec spec, ProjectedTable table, WriterResources resources, Subtask subtask) {
        this.spec = spec;
        this.table = table;
        this.order = new SourceOrder(table);
        this.sources = new TableSources(table, spec.names());
        this.files = new OpenFiles(table, order, resources, subtask);
        this.routes = new RouteCache(table, files, spec.timeZone());
        this.dropped = table.isDropped();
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
        policy = null;
        routes.forgetRefusals();
        order.follow();
    }

    /** Returns false if the event is skipped, because a truncate has overtaken it. */
    boolean apply(SourceTable source, SyncEvent event) throws IOException {
        if (dropped) {
            SourceSchema schema = schemaOf(event);
            if (schema == null) {
                return true;
            }
            alter(
                    new Alteration.Recreate(
                            SourceDefinition.of(spec.optionsOf(table.ref()), source, schema)));
        }
        if (!sources.contains(source)) {
            Alteration adding = sources.adding(source);
            BadInput.check(
                    table.ref(),
                    Reason.TABLE,
                    () ->
                            TableInput.ofAllColumns(
                                            table.options(), table.metadata(), spec.timeZone())
                                    .layout(table.expected()));
            alter(adding);
        }
        if (event instanceof SyncEvent.RowChange change) {
            return write(change);
        } else if (event instanceof SyncEvent.TruncateTable truncate) {
            return truncate(source, truncate.position());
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
            order.forgetRows();
        }
        return true;
    }

    /** Returns the schema of an event that creates a missing table, and null for any other. */
    static @Nullable SourceSchema schemaOf(SyncEvent event) {
        if (event instanceof SyncEvent.RowChange change) {
            return change.schema();
        }
        return event instanceof SyncEvent.DefineTable define ? define.schema() : null;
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

    private boolean truncate(SourceTable source, @Nullable SourcePosition position)
            throws IOException {
        if (position != null && sources.isFirst(source) && order.isRepeated(position)) {
            return false;
        }
        sources.requireOnly(source, "truncate");
        if (position != null) {
            order.checkTruncate(position);
        }
        alter(new Alteration.Truncate(position));
        return true;
    }

    private boolean write(SyncEvent.RowChange change) throws IOException {
        SourcePosition position = change.position();
        if (position != null && order.wasTruncated(position) && sources.isFirst(change.table())) {
            return false;
        }
        SchemaRoute route = routes.of(change.schema(), change.row());
        if (!change.unchanged().isEmpty() && SchemaRoute.isPut(change.row())) {
            route.checkKnown(change.unchanged());
        }
        RowData row;
        try {
            row = route.fit(change.row());
        } catch (Misfit tooWide) {
            route = routes.widenedFor(change.schema(), change.row());
            try {
                row = route.fit(change.row());
            } catch (Misfit unexpected) {
                throw new IllegalStateException(table.ref() + " was widened in vain", unexpected);
            }
        }
        List<String> kept =
                change.unchanged().isEmpty() || !SchemaRoute.isPut(row)
                        ? List.of()
                        : route.columnsOf(change.unchanged());
        files.write(route.input(), row, kept, position, change.repeated());
        return true;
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
        }
        return files.reject(rejected);
    }

    TableRef ref() {
        return table.ref();
    }

    OpenFiles files() {
        return files;
    }

    /** Returns the steps since the last barrier. It reads the log only if it awaits a commit. */
    List<Step> flush(boolean endOfInput) throws IOException {
        files.flush(endOfInput);
        if (!current && !isSettled()) {
            catchUp();
            order.idleBarrier();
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
        return !current && !dropped && !table.awaitsAny() && !order.awaitsCommit();
    }

    @Override
    public void close() throws IOException {
        files.close();
    }
}
