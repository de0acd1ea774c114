package io.deltaj.flink.sink.writer;

import io.deltaj.common.BadRowException;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.committable.WrittenLayout;
import io.deltaj.flink.sink.compact.BackgroundCompactor;
import io.deltaj.flink.sink.compact.WriterCompactor;
import io.deltaj.flink.sink.mode.Backlog;
import io.deltaj.flink.sink.mode.ModeWriter;
import io.deltaj.flink.sink.mode.RowOrigin;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.mode.Subtask;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.mode.WriterMemory;
import io.deltaj.flink.sink.reject.BadRowPolicy;
import io.deltaj.flink.sink.reject.RejectWriter;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Writes one subtask's rows for one table, and hands them over as a {@link Flush} at each barrier.
 *
 * <p>It reads the table's log at the first row after each flush. So changed columns and constraints
 * take effect within one checkpoint, and an idle writer does not wait for the log.
 *
 * <p>In a stream of upserts it also runs the compaction of this subtask's files.
 */
@Internal
public final class TableFlusher implements Closeable {
    private final SinkSpec spec;
    private final RowType rowType;
    private final WriterResources resources;
    private final Subtask subtask;
    private final TargetTable table;
    private final DeltaLog log;
    private final Supplier<ExpectedTable> outlook;
    private final ModeWriter writer;
    private final RejectWriter rejects;
    private UnaryOperator<BadRowException> explanation = UnaryOperator.identity();
    private final @Nullable WriterCompactor compactor;

    /** The table's metadata when the layout was chosen. */
    private Metadata tableMetadata;

    private WrittenLayout layout;
    private Protocol protocol;
    private Backlog backlog;
    private long tableVersion;
    private boolean hasUnflushedRows;

    /** Whether the mode's writer took any of the unflushed rows. */
    private boolean hasGoodRows;

    /**
     * Opens the table, and creates it if the spec says so.
     *
     * @param rowType the type of the arriving rows, which has the fields of the spec's row type
     */
    public TableFlusher(SinkSpec spec, RowType rowType, WriterResources resources, Subtask subtask)
            throws IOException {
        this(spec, rowType, resources, subtask, spec.table().open(), null);
    }

    /**
     * Opens a writer for a caller that reads the log itself, and knows what else will be committed.
     *
     * @param outlook is asked now and at the first row after each flush. If it is null, this writer
     *     reads the log
     */
    public TableFlusher(
            SinkSpec spec,
            RowType rowType,
            WriterResources resources,
            Subtask subtask,
            DeltaLog log,
            @Nullable Supplier<ExpectedTable> outlook)
            throws IOException {
        this.spec = spec;
        this.rowType = rowType;
        this.subtask = subtask;
        this.table = new TargetTable(spec);
        this.log = log;
        this.outlook =
                outlook != null ? outlook : () -> ExpectedTable.asItIs(log.update().requireTable());
        ExpectedTable expected =
                outlook != null ? outlook.get() : ExpectedTable.asItIs(table.openOrCreate(log));
        Snapshot snapshot = expected.snapshot();
        if (subtask.index() == 0
                && !spec.mode().commitsOnceAtEnd()
                && BadRowPolicy.of(spec) == BadRowPolicy.REJECT) {
            // A job that streams the rejects can then start before the first bad row.
            RejectsTable.openOrCreate(spec.table());
        }
        this.tableVersion = snapshot.getVersion();
        this.backlog = expected.backlog();
        this.layout = table.layout(expected);
        this.protocol = table.protocolFor(snapshot, layout.metadata());
        this.tableMetadata = Objects.requireNonNullElse(expected.metadata(), layout.metadata());
        this.compactor =
                subtask.checkpointed() && compactsStream(spec, tableMetadata)
                        ? new WriterCompactor(
                                log,
                                spec.options(),
                                resources,
                                subtask.index(),
                                subtask.parallelism())
                        : null;
        this.rejects =
                new RejectWriter(spec, compactor == null ? resources : compactor.writerResources());
        this.resources = rejects.remainingResources();
        this.writer = spec.mode().createWriter(contextFor(snapshot));
    }

    private static boolean compactsStream(SinkSpec spec, Metadata metadata) {
        return spec.mode().isKeyed()
                && !spec.mode().commitsOnceAtEnd()
                && BackgroundCompactor.isEnabled(spec.options(), metadata, true);
    }

    /** Sets what adds to the error of a row that {@link #write} refuses at once. */
    public void explainWith(UnaryOperator<BadRowException> explanation) {
        this.explanation = explanation;
    }

    /** Writes a row. The caller may reuse the row as soon as this returns. */
    public void write(RowData row) throws IOException {
        beforeRow();
        try {
            writer.write(row);
            hasGoodRows = true;
        } catch (BadRowException e) {
            refuse(row, explanation.apply(e));
        }
    }

    /**
     * Writes a row from a database's log. One with unchanged fields follows {@link #startKeeping}.
     */
    public void write(RowData row, RowOrigin origin) throws IOException {
        beforeRow();
        try {
            writer.write(row, origin);
            hasGoodRows = true;
        } catch (BadRowException e) {
            refuse(row, explanation.apply(e));
        }
    }

    /**
     * Gets ready for rows that keep stored values. Only the first call does anything, and it may
     * return the rows so far.
     */
    public Optional<Flush> startKeeping() throws IOException {
        Optional<WriteResult> result = writer.startKeeping();
        if (result.isEmpty()) {
            return Optional.empty();
        }
        if (compactor != null) {
            compactor.flushed(result.get().files());
        }
        return Optional.of(new Flush(layout, tableVersion, result.get(), rejects.flush()));
    }

    /** See {@link ModeWriter#takeMemory}. */
    public Optional<WriterMemory> takeMemory() throws IOException {
        return writer.takeMemory();
    }

    /** See {@link ModeWriter#useMemory}. */
    public void useMemory(WriterMemory memory) throws IOException {
        writer.useMemory(memory);
    }

    /**
     * Treats a record that cannot be converted as a bad row.
     *
     * @param known the record as a row, with null for the fields that cannot be converted
     * @param shown what the rejected rows keep of the record, of the type {@code shownType}
     */
    public void refuseRecord(RowData known, RowData shown, RowType shownType, BadRowException cause)
            throws IOException {
        refused(known);
        rejects.refuse(shown, shownType, List.of(), cause);
    }

    /** See {@link ModeWriter#refused}. The row needs only its kind and its key. */
    public void refused(RowData known) throws IOException {
        beforeRow();
        writer.refused(known);
    }

    private void beforeRow() throws IOException {
        if (!hasUnflushedRows) {
            if (!spec.mode().commitsOnceAtEnd()) {
                followTable();
            }
            hasUnflushedRows = true;
        }
    }

    private void refuse(RowData row, BadRowException cause) throws IOException {
        rejects.refuse(row, rowType, spec.omitted(), cause);
    }

    /** Returns how many rows it has rejected in all. */
    public long rejectedRows() {
        return rejects.rows();
    }

    /** Makes the rows since the last flush durable. Returns empty if there is nothing to commit. */
    public Optional<Flush> flush(boolean endOfInput) throws IOException {
        if (compactor != null && endOfInput) {
            compactor.inputEnded();
        }
        WriteResult result =
                hasGoodRows ? writer.flush(endOfInput) : new WriteResult.Appended(List.of());
        hasUnflushedRows = false;
        hasGoodRows = false;
        Flush flush = new Flush(layout, tableVersion, result, rejects.flush());

        if (compactor != null && !endOfInput) {
            if (result.isEmpty()) {
                compactor.idle();
            } else {
                compactor.flushed(result.files());
            }
        }
        // A statement commits even without rows, and that commit needs the layout.
        boolean needed = !flush.isEmpty() || (endOfInput && spec.mode().commitsOnceAtEnd());
        return needed ? Optional.of(flush) : Optional.empty();
    }

    /** Returns the heap that the writer holds. Only the writing thread may call it. */
    public long bufferedBytes() {
        return writer.bufferedBytes() + rejects.bufferedBytes();
    }

    /** See {@link ModeWriter#cachedBytes}. */
    public long cachedBytes() {
        return writer.cachedBytes();
    }

    /** Frees what only makes the next flush faster. All rows must be flushed. */
    public void dropCaches() throws IOException {
        writer.dropCaches();
    }

    /** Returns the gauges by metric name. Another thread reads them. */
    public Map<String, LongSupplier> gauges() {
        Map<String, LongSupplier> gauges = new HashMap<>(writer.gauges());
        if (compactor != null) {
            gauges.putAll(compactor.gauges());
        }
        return gauges;
    }

    /** Discards the rows that were not flushed, and a rewrite that is under way. */
    @Override
    public void close() throws IOException {
        try (writer;
                rejects) {
            if (compactor != null) {
                compactor.close();
                // A compaction's commit may have started a checkpoint of the log.
                log.awaitMaintenance();
            }
        }
    }

    private void followTable() throws IOException {
        ExpectedTable expected = outlook.get();
        Snapshot snapshot = expected.snapshot();
        Metadata metadata = Objects.requireNonNull(expected.metadata());
        tableVersion = snapshot.getVersion();
        // An evolved layout may need a protocol that the table gets only with the commit.
        if (metadata.equals(tableMetadata)
                && expected.backlog() == backlog
                && (layout.evolved() || snapshot.getProtocol().equals(protocol))) {
            return;
        }
        tableMetadata = metadata;
        backlog = expected.backlog();
        layout = table.layout(expected);
        protocol = table.protocolFor(snapshot, layout.metadata());
        writer.changeLayout(contextFor(snapshot));
    }

    private WriterContext contextFor(Snapshot snapshot) {
        return new WriterContext(
                spec,
                log,
                layout.metadata(),
                protocol,
                rowType,
                resources,
                subtask,
                snapshot,
                backlog,
                this::refuse);
    }
}
