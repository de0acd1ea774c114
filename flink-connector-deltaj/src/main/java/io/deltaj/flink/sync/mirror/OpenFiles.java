package io.deltaj.flink.sync.mirror;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.committable.WrittenLayout;
import io.deltaj.flink.sink.mode.RowOrigin;
import io.deltaj.flink.sink.mode.Subtask;
import io.deltaj.flink.sink.mode.WriterMemory;
import io.deltaj.flink.sink.reject.BadRowPolicy;
import io.deltaj.flink.sink.reject.RejectWriter;
import io.deltaj.flink.sink.writer.TableFlusher;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.flink.sync.step.Step;
import io.deltaj.log.action.Metadata;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Objects;

/** The files that are being written for one table. It turns them into the table's steps. */
final class OpenFiles implements Closeable {
    private final ProjectedTable table;
    private final SourceOrder order;
    private final WriterResources resources;
    private final Subtask subtask;

    private @Nullable TableInput input;
    private @Nullable TableFlusher flusher;

    /**
     * What the last flusher knew, while there is none. A changed key's halves may have an
     * alteration between them.
     */
    private @Nullable WriterMemory memory;

    /** Takes the events that never reach the flusher. */
    private @Nullable RejectWriter rejects;

    private @Nullable WrittenLayout rejectsLayout;
    private long rejectedByClosed;

    /** Whether the last row was an UPDATE_BEFORE. */
    private boolean amidUpdate;

    private boolean closesAfterUpdate;

    OpenFiles(ProjectedTable table, SourceOrder order, WriterResources resources, Subtask subtask) {
        this.table = table;
        this.order = order;
        this.resources = resources;
        this.subtask = subtask;
    }

    /**
     * Writes a row of an input's type.
     *
     * @param kept the fields that keep their stored values
     * @param former the columns that those may have been before a rename
     * @param origin null for a row that is no source's
     */
    void write(
            TableInput rows,
            RowData row,
            List<String> kept,
            List<String> former,
            SyncEvent.@Nullable RowChange origin)
            throws IOException {
        TableFlusher open = flusherFor(rows);
        RowKind kind = row.getRowKind();
        SourcePosition position = origin == null ? null : origin.position();
        if (origin != null) {
            open.explainWith(bad -> EventText.withOrigin(bad, origin));
        }
        if (!kept.isEmpty()) {
            open.startKeeping().ifPresent(this::add);
        }
        if (!kept.isEmpty()
                || kind == RowKind.UPDATE_BEFORE
                || (position != null && kind == RowKind.DELETE)) {
            open.write(
                    row,
                    new RowOrigin(
                            kept,
                            former,
                            position == null
                                    ? null
                                    : new RowOrigin.Place(position.millis(), position.offset()),
                            origin != null && origin.repeated()));
        } else {
            open.write(row);
        }
        if (position != null) {
            order.applied(position);
        }
        amidUpdate = kind == RowKind.UPDATE_BEFORE;
        if (closesAfterUpdate) {
            closeFiles();
        }
    }

    /** Keeps the UPDATE_BEFORE of a row that never reached the flusher from deleting its key. */
    void refusedUpdate(SyncEvent.RowChange change) throws IOException {
        if (flusher == null || input == null || input.key().isEmpty()) {
            return;
        }
        RowFit fit =
                new RowFit(
                        change.schema().rowType(), input.rowType(), change.schema().isInferred());
        flusher.refused(fit.knownPartOf(change.row()));
    }

    /** Closes the files, but not between the halves of an update, which would make it a delete. */
    void freeMemory() throws IOException {
        closesAfterUpdate = amidUpdate;
        if (!amidUpdate) {
            closeFiles();
        }
    }

    /** Returns the flusher for an input, and first closes the one for another input. */
    @SuppressWarnings("ReferenceEquality")
    private TableFlusher flusherFor(TableInput wanted) throws IOException {
        if (flusher == null || (input != wanted && !wanted.equals(input))) {
            closeFiles();
            closeFlusher();
            flusher =
                    new TableFlusher(
                            wanted.spec(),
                            wanted.rowType(),
                            resources,
                            subtask,
                            table.log(),
                            table::expected);
            try (WriterMemory earlier = memory) {
                memory = null;
                if (earlier != null) {
                    flusher.useMemory(earlier);
                }
            }
        }
        input = wanted;
        return flusher;
    }

    /**
     * Alters the table after the rows so far, unless that changes nothing. A refusal leaves the
     * files open.
     */
    void alter(Alteration alteration) throws IOException {
        Metadata altered = table.check(alteration);
        if (altered.equals(table.metadata()) && !(alteration instanceof Alteration.Truncate)) {
            return;
        }
        closeFiles();
        if (!(alteration instanceof Alteration.SetProperties)) {
            // Its key index and its compaction are for rows that may be gone.
            closeFlusher();
        }
        table.add(alteration, altered);
    }

    /**
     * Writes a row to the table's rejects. Returns false if a commit to this table would be
     * refused, so that the row would never be seen.
     */
    boolean reject(RowData rejected) throws IOException {
        if (rejectsLayout == null) {
            try {
                rejectsLayout =
                        TableInput.ofAllColumns(table.options(), table.metadata(), null)
                                .layout(table.expected());
            } catch (DeltaException | IllegalArgumentException unusable) {
                return false;
            }
        }
        if (rejects == null) {
            rejects = new RejectWriter(table.ref(), BadRowPolicy.REJECT, resources);
        }
        rejects.write(rejected);
        return true;
    }

    void closeFiles() throws IOException {
        flush(false);
    }

    void flush(boolean endOfInput) throws IOException {
        amidUpdate = false;
        closesAfterUpdate = false;
        if (flusher != null) {
            flusher.flush(endOfInput).ifPresent(this::add);
        }
        try (RejectWriter written = rejects) {
            if (written != null) {
                add(
                        new Flush(
                                Objects.requireNonNull(rejectsLayout),
                                table.snapshot().getVersion(),
                                new WriteResult.Appended(List.of()),
                                written.flush()));
            }
        } finally {
            rejects = null;
            rejectsLayout = null;
        }
    }

    private void add(Flush flush) {
        PrimaryKey key = PrimaryKey.storedIn(table.ref(), flush.layout().metadata());
        table.add(
                new Step.Rows(
                        table.name(),
                        key.columns(),
                        flush,
                        flush.result().isEmpty() ? null : order.latest()));
    }

    /** Returns how many rows the flushers have rejected. */
    long rejectedRows() {
        return rejectedByClosed + (flusher == null ? 0 : flusher.rejectedRows());
    }

    long bufferedBytes() {
        return (flusher == null ? 0 : flusher.bufferedBytes())
                + (rejects == null ? 0 : rejects.bufferedBytes());
    }

    @Nullable TableFlusher flusher() {
        return flusher;
    }

    private void closeFlusher() throws IOException {
        rejectedByClosed = rejectedRows();
        try (TableFlusher last = flusher) {
            flusher = null;
            input = null;
            if (last != null) {
                memory = last.takeMemory().orElse(null);
            }
        }
    }

    @Override
    public void close() throws IOException {
        try (RejectWriter unused = rejects) {
            closeFlusher();
        } finally {
            try (WriterMemory unused = memory) {
                memory = null;
            }
        }
    }
}
