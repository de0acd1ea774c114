package io.deltaj.flink.sync.writer;

import io.deltaj.flink.data.write.BackgroundPool;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.event.SyncEvent.RowChange;
import io.deltaj.flink.sync.mirror.TableMirror;
import io.deltaj.flink.sync.step.Step;
import io.deltaj.flink.sync.wire.SourceRows;

import org.apache.flink.table.data.binary.BinaryRowData;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;

/**
 * Takes one target table's events to its mirror. They wait in a queue until the lane is told to
 * stream, or to close its files. One thread at a time may use it.
 */
final class TableLane implements Closeable {
    private final TableMirror mirror;
    private final WriterBudget budget;
    private final QueueSpace space;
    private final WriterTotals totals;
    private final BackgroundPool background;

    private @Nullable EventQueue queue;
    private @Nullable Encoder encoder;
    private boolean streaming;
    private boolean changed;
    private boolean settled = true;
    private List<Step> steps = List.of();

    // What it has added to the totals.
    private long rejected;
    private long skipped;
    private long cachedBytes;

    private record Encoder(SourceSchema schema, SourceRows rows) {}

    TableLane(
            Function<WriterResources, TableMirror> mirrors,
            WriterBudget budget,
            QueueSpace space,
            WriterTotals totals) {
        this.budget = budget;
        this.space = space;
        this.totals = totals;
        this.background = budget.background().forOneTable();
        this.mirror = mirrors.apply(budget.forTable(background));
    }

    void add(SyncEvent event) throws IOException {
        changed = true;
        SyncEvent binary =
                event instanceof RowChange row && !(row.row() instanceof BinaryRowData)
                        ? encode(row)
                        : event;
        if (streaming) {
            mirror.apply(binary);
            return;
        }
        if (queue == null) {
            queue = new EventQueue(space);
        }
        queue.add(binary);
    }

    private RowChange encode(RowChange change) {
        if (encoder == null || !encoder.schema.equals(change.schema())) {
            encoder =
                    new Encoder(
                            change.schema(),
                            new SourceRows(change.table(), change.schema().rowType()));
        }
        return new RowChange(
                change.table(),
                change.schema(),
                encoder.rows.encode(change.row()),
                change.unchanged(),
                change.position(),
                change.repeated());
    }

    /** Whether it has had an event since its last flush. */
    boolean isChanged() {
        return changed;
    }

    boolean isStreaming() {
        return streaming;
    }

    long queuedBytes() {
        return queue == null ? 0 : queue.bytes();
    }

    void spill() throws IOException {
        if (queue != null) {
            queue.spill();
        }
    }

    /** Applies the events that wait, and from now on each one as it comes. */
    void stream() throws IOException {
        if (!streaming) {
            streaming = true;
            budget.filesOpened();
        }
        EventQueue waiting = queue;
        queue = null;
        if (waiting != null) {
            waiting.drain(mirror::apply);
        }
    }

    /** Writes the events that wait, if any, into files that the next flush hands over. */
    void writeQueue() throws IOException {
        if (queue != null) {
            stream();
            mirror.closeFiles();
            stopStreaming();
        }
    }

    /** Writes all events. {@link #takeSteps} then has the result. */
    void flush(boolean endOfInput) throws IOException {
        stream();
        steps = mirror.flush(endOfInput);
        changed = false;
        settled = mirror.isSettled();
        stopStreaming();
    }

    /**
     * A table whose caches do not fit gives up its own. Dropping the oldest instead would make
     * tables that take turns all lose theirs.
     */
    private void stopStreaming() throws IOException {
        streaming = false;
        encoder = null;
        budget.filesClosed();
        countEvents();
        setCachedBytes(mirror.cachedBytes());
        if (totals.cachedBytes.sum() > budget.forCaches()) {
            dropCaches();
        }
    }

    List<Step> takeSteps() {
        List<Step> taken = steps;
        steps = List.of();
        return taken;
    }

    /** All its rows must be in closed files. */
    void dropCaches() throws IOException {
        if (cachedBytes > 0) {
            mirror.dropCaches();
            setCachedBytes(mirror.cachedBytes());
        }
    }

    long cachedBytes() {
        return cachedBytes;
    }

    private void setCachedBytes(long bytes) {
        totals.cachedBytes.add(bytes - cachedBytes);
        cachedBytes = bytes;
    }

    /** Brings the totals up to date with the events that were set aside or skipped. */
    void countEvents() {
        totals.rejected.add(mirror.rejectedEvents() - rejected);
        rejected = mirror.rejectedEvents();
        totals.skipped.add(mirror.skippedEvents() - skipped);
        skipped = mirror.skippedEvents();
    }

    long bufferedBytes() {
        return mirror.bufferedBytes();
    }

    /** Whether its mirror was settled at the last flush. */
    boolean isSettled() {
        return settled;
    }

    /** Whether closing it would lose nothing, and abandon no compaction. */
    boolean mayBeEvicted() {
        return !changed && settled && !background.isBusy();
    }

    @Override
    public void close() throws IOException {
        setCachedBytes(0);
        mirror.close();
    }
}
