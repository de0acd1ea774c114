package io.deltaj.flink.sync.writer;

import io.deltaj.common.ParallelWork;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.mirror.TableMirror;
import io.deltaj.flink.sync.mirror.TrailStore;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.Step;

import org.apache.flink.annotation.Internal;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * Writes one subtask's events to any number of tables, within one memory budget. It knows nothing
 * of Flink's operators.
 *
 * <p>A few busy tables stream into open files. The events of all others wait, on the heap and then
 * on disk, and are written table by table at the barrier. So memory pressure does not cut files.
 * After a method has failed, it can only be closed.
 */
@Internal
public final class ManyTableWriter implements Closeable {
    private static final int MAX_STREAMING_TABLES = 4;
    private static final int THREADS = 8;
    private static final String THREAD_NAME = "deltaj-write-tables";
    private static final int EVENTS_PER_SAMPLE = 1024;

    private final WriterBudget budget;
    private final QueueSpace space;
    private final TrailStore trails;
    private final WriterTotals totals = new WriterTotals();
    private final OpenLanes tables;
    private final boolean rejects;
    private final List<TableLane> changed = new ArrayList<>();
    private final List<TableLane> streaming = new ArrayList<>();

    /** They are flushed at each barrier, until they have seen their commits. */
    private final Set<TableLane> unsettled = new LinkedHashSet<>();

    private long events;
    private long maxQueueHeap;
    private long maxBacklog;
    private long bytesBeforeStreaming;
    private volatile long streamedBytes;

    /** The flags are those of {@link TableMirror}. */
    public ManyTableWriter(
            SyncSpec spec,
            WriterResources resources,
            boolean checkpointed,
            boolean restarted,
            LongSupplier nanoClock) {
        this(spec, new WriterBudget(resources), checkpointed, restarted, nanoClock);
    }

    ManyTableWriter(
            SyncSpec spec,
            WriterBudget budget,
            boolean checkpointed,
            boolean restarted,
            LongSupplier nanoClock) {
        this.budget = budget;
        this.space = new QueueSpace(budget.temporaryDirectory());
        this.trails = new TrailStore(budget.temporaryDirectory());
        this.rejects = RuleOptions.rejects(spec.sharedOptions());
        this.tables =
                new OpenLanes(
                        spec,
                        name ->
                                new TableLane(
                                        own ->
                                                new TableMirror(
                                                        spec,
                                                        name,
                                                        own,
                                                        trails,
                                                        checkpointed,
                                                        restarted),
                                        budget,
                                        space,
                                        totals),
                        nanoClock);
    }

    /** Takes an event. The caller may reuse its row as soon as this returns. */
    public void write(SyncEvent event) throws IOException {
        if (events++ % EVENTS_PER_SAMPLE == 0) {
            sample();
        }
        TableLane lane = tables.laneOf(event.table());
        if (!lane.isChanged()) {
            changed.add(lane);
        }
        lane.add(event);
        if (lane.isStreaming()) {
            return;
        }
        // An event that will fail the job should not wait for the barrier.
        if ((event instanceof SyncEvent.Unreadable && !rejects)
                || (lane.queuedBytes() >= bytesBeforeStreaming
                        && streaming.size() < MAX_STREAMING_TABLES)) {
            streaming.add(lane);
            lane.stream();
        } else if (space.heapBytes() > maxQueueHeap) {
            makeRoom();
        }
    }

    /** Reads the budget, which takes a lock, and updates the gauges. */
    private void sample() {
        maxQueueHeap = budget.forQueues();
        maxBacklog = budget.maxBacklog();
        bytesBeforeStreaming = budget.bytesBeforeStreaming();
        streaming.forEach(TableLane::countEvents);
        streamedBytes = streaming.stream().mapToLong(TableLane::bufferedBytes).sum();
    }

    private void makeRoom() throws IOException {
        if (space.heapBytes() + space.diskBytes() > maxBacklog) {
            ParallelWork.forEach(changed, THREADS, THREAD_NAME, TableLane::writeQueue);
            space.close();
            return;
        }
        for (TableLane lane : changed) {
            lane.spill();
        }
    }

    /** Makes all events durable, and returns their steps. Each table's are in order. */
    public List<Step> flush(boolean endOfInput) throws IOException {
        dropIdleCaches();
        // Open files come first, to free their memory, and then the longest work.
        changed.sort(
                Comparator.comparing(TableLane::isStreaming)
                        .thenComparingLong(TableLane::queuedBytes)
                        .reversed());
        List<TableLane> unchanged =
                (endOfInput ? tables.oldestFirst() : unsettled)
                        .stream().filter(lane -> !lane.isChanged()).toList();

        List<Step> steps = new ArrayList<>();
        flush(unchanged, endOfInput, steps);
        int group = (int) Math.min(changed.size(), budget.maxOpenTables());
        for (int from = 0; from < changed.size(); from += group) {
            List<TableLane> lanes = changed.subList(from, Math.min(changed.size(), from + group));
            flush(lanes, endOfInput, steps);
            lanes.forEach(tables::used);
            evict();
        }
        evict();
        changed.clear();
        streaming.clear();
        space.close();
        sample();
        return steps;
    }

    private void flush(List<TableLane> lanes, boolean endOfInput, List<Step> steps)
            throws IOException {
        ParallelWork.forEach(lanes, THREADS, THREAD_NAME, lane -> lane.flush(endOfInput));
        for (TableLane lane : lanes) {
            steps.addAll(lane.takeSteps());
            if (lane.isSettled()) {
                unsettled.remove(lane);
            } else {
                unsettled.add(lane);
            }
        }
    }

    /** Some of what a table keeps is freed only by closing it. */
    private void evict() throws IOException {
        tables.evict(budget.maxOpenTables(), totals.cachedBytes.sum() - budget.forCaches());
    }

    /** Leaves a quarter of the caches' memory to the tables that have changed. */
    private void dropIdleCaches() throws IOException {
        long limit = budget.forCaches() / 4 * 3;
        for (TableLane lane : tables.oldestFirst()) {
            if (totals.cachedBytes.sum() <= limit) {
                return;
            } else if (!lane.isChanged()) {
                lane.dropCaches();
            }
        }
    }

    /** Returns how many events were set aside in all. */
    public long rejectedEvents() {
        return totals.rejected.sum();
    }

    /** Returns how many events were left out in all, because a truncate came after them. */
    public long skippedEvents() {
        return totals.skipped.sum();
    }

    /** Returns the gauges by metric name. Another thread reads them. */
    public Map<String, LongSupplier> gauges() {
        return Map.of(
                "bufferedBytes", () -> space.heapBytes() + streamedBytes,
                "spilledBytes", space::diskBytes,
                "cachedBytes", totals.cachedBytes::sum,
                "numOpenTables", tables::size,
                "numCompactions", budget.background()::compactions,
                "numCompactionFailures", budget.background()::failures);
    }

    /** Discards the events that were not flushed. */
    @Override
    public void close() throws IOException {
        try (space;
                trails) {
            tables.close();
        }
    }
}
