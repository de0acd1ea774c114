package io.deltaj.flink.source.reader;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.flink.source.reader.SplitScanner.Fetched;
import io.deltaj.flink.source.split.CoordinatorEvents;
import io.deltaj.flink.source.split.CoordinatorEvents.JobCheckpoints;
import io.deltaj.flink.source.split.DeltaSplit;

import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.RichSourceReaderContext;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.Counter;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** Emits its splits one after another, and asks for another when it has none. */
final class DeltaReader implements SourceReader<RowData, DeltaSplit> {
    /** Flink is woken this often, because watermarks are emitted in polls, even without rows. */
    static final long TICK_MILLIS = 100;

    private final SourceQuery query;
    private final SourceReaderContext context;
    private final JobCheckpoints checkpoints;
    private final ChunkFetcher fetcher;
    private final RowEmitter emitter;
    private final CheckpointHold hold;
    private final Runnable requestSplit;
    private final PriorityQueue<DeltaSplit> queued =
            new PriorityQueue<>(Comparator.comparing(DeltaSplit::cursor));
    private final Counter rowsIn;
    private final Counter bytesIn;
    private final AtomicLong pendingBytes = new AtomicLong();
    private @Nullable SplitProgress current;
    private @Nullable OutputChunk chunk;
    private int emittedFromChunk;
    private long rowsUntilLimit;
    private boolean noMoreSplits;
    // Restored splits wait for the enumerator's check, since the job may have been rebuilt for
    // another schema or table.
    private boolean awaitsRestoreApproval;

    DeltaReader(SourceQuery query, SourceReaderContext context, Runnable requestSplit) {
        this.query = query;
        this.requestSplit = requestSplit;
        this.context = context;
        this.checkpoints = checkpointsOf(context);
        RuntimeContext task =
                context instanceof RichSourceReaderContext rich ? rich.getRuntimeContext() : null;
        this.hold =
                new CheckpointHold(
                        task instanceof StreamingRuntimeContext runtime
                                ? runtime.getJobConfiguration()
                                : context.getConfiguration());
        SplitScanner scanner = new SplitScanner(query, WriterResources.of(query.options(), task));
        this.fetcher =
                new ChunkFetcher(scanner, "deltaj-fetcher for " + Thread.currentThread().getName());
        this.emitter = new RowEmitter(query);
        this.rowsIn = context.metricGroup().getIOMetricGroup().getNumRecordsInCounter();
        this.bytesIn = context.metricGroup().getIOMetricGroup().getNumBytesInCounter();
        this.rowsUntilLimit = query.limit();
        context.metricGroup().setPendingBytesGauge(pendingBytes::get);
    }

    private static JobCheckpoints checkpointsOf(SourceReaderContext context) {
        if (context instanceof RichSourceReaderContext rich
                && rich.getRuntimeContext() instanceof StreamingRuntimeContext runtime) {
            Configuration job = runtime.getJobConfiguration();
            if (CheckpointingOptions.isCheckpointingEnabled(job)) {
                return CheckpointingOptions.isUnalignedCheckpointEnabled(job)
                        ? JobCheckpoints.UNALIGNED
                        : JobCheckpoints.ALIGNED;
            }
        }
        return JobCheckpoints.NONE;
    }

    @Override
    public void start() {
        fetcher.wakeEvery(TICK_MILLIS);
        awaitsRestoreApproval = hasWork();
        context.sendSourceEventToCoordinator(
                new CoordinatorEvents.ReaderStarted(checkpoints, startOf(unread())));
        if (!hasWork()) {
            requestSplit.run();
        }
    }

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) throws Exception {
        fetcher.rearm();
        if (!hasWork() && noMoreSplits) {
            return InputStatus.END_OF_INPUT;
        }
        if (!hasWork() || awaitsRestoreApproval) {
            return InputStatus.NOTHING_AVAILABLE;
        }
        if (rowsUntilLimit == 0) {
            abandonSplits();
            return InputStatus.MORE_AVAILABLE;
        }
        if (current == null) {
            current = new SplitProgress(queued.remove());
            fetcher.start(current.slices());
        }
        SplitProgress split = current;
        hold.beginPoll();
        do {
            if (chunk == null) {
                if (!fetcher.awaitReady(hold.nanosLeft())) {
                    return InputStatus.NOTHING_AVAILABLE;
                }
                takeChunk(split);
            }
            if (chunk != null) {
                emit(chunk, split, output);
            }
        } while (hold.nanosLeft() > 0);
        return hasWork() || noMoreSplits
                ? InputStatus.MORE_AVAILABLE
                : InputStatus.NOTHING_AVAILABLE;
    }

    private void takeChunk(SplitProgress split) throws Exception {
        Fetched next = fetcher.take().orElse(null);
        chunk = next == null ? null : next.chunk();
        emittedFromChunk = 0;
        long finished = split.moveToSlice(next == null ? split.slices().size() : next.slice());
        bytesIn.inc(finished);
        pendingBytes.addAndGet(-finished);
        if (chunk == null) {
            hold.endSplit();
            current = null;
            if (!hasWork() && !noMoreSplits) {
                requestSplit.run();
            }
        }
    }

    private void emit(OutputChunk rows, SplitProgress split, ReaderOutput<RowData> output) {
        int count = emitter.emit(rows, emittedFromChunk, rowsUntilLimit, output);
        emittedFromChunk += count;
        rowsUntilLimit -= count;
        rowsIn.inc(count);
        hold.emitted(rows, count);
        split.advanceTo(rows.positionAfter(emittedFromChunk));
        if (emittedFromChunk == rows.size()) {
            chunk = null;
        }
    }

    private void abandonSplits() {
        queued.clear();
        current = null;
        chunk = null;
        pendingBytes.set(0);
        fetcher.start(List.of());
        context.sendSourceEventToCoordinator(new CoordinatorEvents.LimitReached());
        requestSplit.run();
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        // Under backpressure Flink calls this even after a poll that returned MORE_AVAILABLE.
        boolean ready =
                chunk != null || (current != null ? fetcher.isReady() : hasWork() || noMoreSplits);
        return ready && !awaitsRestoreApproval
                ? CompletableFuture.completedFuture(null)
                : fetcher.wakeUpFuture();
    }

    /** Completes at the next tick or event, for a caller that does not poll meanwhile. */
    CompletableFuture<Void> nextWakeUp() {
        fetcher.rearm();
        return fetcher.wakeUpFuture();
    }

    @Override
    public void addSplits(List<DeltaSplit> splits) {
        queued.addAll(splits);
        splits.forEach(split -> pendingBytes.addAndGet(split.bytes()));
        fetcher.wake();
    }

    @Override
    public void notifyNoMoreSplits() {
        noMoreSplits = true;
        fetcher.wake();
    }

    @Override
    public void handleSourceEvents(SourceEvent event) {
        if (event instanceof CoordinatorEvents.RestoreApproved) {
            awaitsRestoreApproval = false;
        }
        fetcher.wake();
    }

    @Override
    public List<DeltaSplit> snapshotState(long checkpointId) {
        List<DeltaSplit> splits = unread();
        if (query.consumerId().isPresent()) {
            context.sendSourceEventToCoordinator(
                    new CoordinatorEvents.CheckpointPosition(checkpointId, startOf(splits)));
        }
        return splits;
    }

    boolean hasWork() {
        return current != null || !queued.isEmpty();
    }

    private List<DeltaSplit> unread() {
        List<DeltaSplit> splits = new ArrayList<>(queued);
        if (current != null) {
            splits.add(current.rest());
        }
        return splits;
    }

    private static @Nullable ReadCursor startOf(List<DeltaSplit> splits) {
        return splits.stream().map(DeltaSplit::cursor).reduce(ReadCursor::min).orElse(null);
    }

    @Override
    public void close() throws IOException {
        fetcher.close();
    }
}
