package io.deltaj.flink.sync.commit;

import io.deltaj.catalog.TableName;
import io.deltaj.common.ParallelWork;
import io.deltaj.flink.directory.NotDeltaException;
import io.deltaj.flink.sink.commit.RecoveryErrors;
import io.deltaj.flink.sink.commit.WatermarkProgress;
import io.deltaj.flink.sink.committable.CommitWatermark;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.Step;
import io.deltaj.flink.sync.step.StepCommit;
import io.deltaj.flink.sync.step.SyncMessage;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Gathers the writers' steps into each table's commits, and gives each commit the {@code txn}
 * identity that makes it exactly-once. One application id serves all tables, and each table has its
 * own {@linkplain TxnVersions versions}. A table without steps costs nothing at a barrier.
 */
@Internal
public final class SyncAggregator {
    /** So many drops pile up in the state before it looks which of them are finished. */
    static final int DROPS_PER_SWEEP = 100;

    private final SyncSpec spec;
    private final boolean checkpointed;
    private final Map<TableName, TableProgress> tables = new LinkedHashMap<>();
    private final Map<TableName, List<Step>> held = new LinkedHashMap<>();
    private final WatermarkProgress watermark;
    private int dropsSinceSweep;
    private String appId;
    private long runTag = TxnVersions.newTag(TxnVersions.NONE);

    /** Null unless an earlier run had the application id, so that any table may have it already. */
    private @Nullable StateRecovery recovery;

    /**
     * Makes an aggregator without state.
     *
     * @param checkpointed false for a job without checkpoints, which commits at its end
     * @param appId the application id, unless restored state brings its own
     */
    public SyncAggregator(SyncSpec spec, boolean checkpointed, String appId) {
        this.spec = spec;
        this.checkpointed = checkpointed;
        this.appId = appId;
        this.watermark = new WatermarkProgress(spec.sharedOptions());
    }

    /**
     * Continues from restored state. It returns once the tables have the state's commits, which the
     * committers make meanwhile, and the dropped tables are gone. No writer may run until then. If
     * the state is stale, this throws, or under {@code sink.on-stale-state} = {@code continue}
     * keeps the new identity.
     */
    public void restore(SyncState state, CommitterWatch committers) throws IOException {
        StateRecovery recovering = new StateRecovery(spec);
        StateRecovery.Outcome outcome = recovering.run(state, committers);
        if (checkpointed && !outcome.stale()) {
            recovery = recovering;
            appId = state.appId();
            watermark.restore(state.watermark());
            tables.putAll(outcome.tables());
            while (tables.values().stream()
                    .anyMatch(table -> TxnVersions.ofSameRun(table.last(), runTag))) {
                runTag = TxnVersions.newTag(runTag);
            }
        } else {
            outcome.tables()
                    .forEach(
                            (name, table) ->
                                    tables.put(
                                            name,
                                            TableProgress.start(
                                                    table.tableId(), appId, table.baseVersion())));
        }
    }

    /** Takes a writer's steps. Each table's must be in order. */
    public void add(List<Step> steps) {
        for (Step step : steps) {
            List<Step> earlier = held.computeIfAbsent(step.table(), name -> new ArrayList<>());
            TableProgress known = tables.get(step.table());
            String expected =
                    !earlier.isEmpty()
                            ? earlier.get(0).tableId()
                            : known == null || known.dropped() ? step.tableId() : known.tableId();
            if (!expected.equals(step.tableId())) {
                throw RecoveryErrors.replaced(step.table(), expected, step.tableId());
            }
            earlier.add(step);
        }
    }

    /** Takes the lowest watermark of the writers. Only the tables that commit anyway record it. */
    public void advance(CommitWatermark lowest) {
        watermark.advance(lowest);
    }

    /** Returns what to commit when this checkpoint completes. */
    public List<SyncMessage.Commits> atBarrier(long checkpointId) throws IOException {
        return checkpointed ? take(checkpointId, false) : List.of();
    }

    /**
     * Returns the last commits. They also finish the drops, which the writers no longer can.
     *
     * @param checkpointId the first checkpoint that covers the end of the input
     */
    public List<SyncMessage.Commits> atEndOfInput(long checkpointId) throws IOException {
        return take(checkpointId, true);
    }

    public SyncState state() {
        return new SyncState(appId, checkpointed, watermark.recorded(), tables);
    }

    private List<SyncMessage.Commits> take(long checkpointId, boolean ended) throws IOException {
        admitNewTables();
        if (dropsSinceSweep >= DROPS_PER_SWEEP && !held.isEmpty()) {
            forgetFinishedDrops();
        }
        if (ended) {
            tables.forEach(
                    (name, table) -> {
                        if (table.dropped()) {
                            held.putIfAbsent(name, List.of());
                        }
                    });
        }
        List<SyncMessage.Commits> all = new ArrayList<>();
        held.forEach(
                (name, steps) -> {
                    TableProgress table = Objects.requireNonNull(tables.get(name));
                    List<StepCommit> commits = identify(table, StepGroup.of(steps), checkpointId);
                    for (StepCommit commit : commits) {
                        table = table.after(commit);
                    }
                    tables.put(name, table);
                    dropsSinceSweep += table.dropped() ? 1 : 0;
                    all.add(
                            new SyncMessage.Commits(
                                    name,
                                    table.tableId(),
                                    checkpointId,
                                    commits,
                                    ended && table.dropped()));
                });
        held.clear();
        return all;
    }

    /** Otherwise a source that keeps making temporary tables would let the state grow for ever. */
    private void forgetFinishedDrops() throws IOException {
        List<TableName> dropped =
                tables.entrySet().stream()
                        .filter(
                                table ->
                                        table.getValue().dropped()
                                                && !held.containsKey(table.getKey()))
                        .map(Map.Entry::getKey)
                        .toList();
        Set<TableName> gone = ConcurrentHashMap.newKeySet();
        ParallelWork.forEach(
                dropped,
                SyncCommitter.THREADS,
                "deltaj-drops",
                name -> {
                    if (isGone(name)) {
                        gone.add(name);
                    }
                });
        tables.keySet().removeAll(gone);
        dropsSinceSweep = 0;
    }

    private boolean isGone(TableName name) {
        try {
            return spec.directory().find(name.database(), name.table()).isEmpty();
        } catch (NotDeltaException takenByAnotherFormat) {
            return true;
        }
    }

    private void admitNewTables() throws IOException {
        Map<TableName, TableProgress> added = new LinkedHashMap<>();
        held.forEach(
                (name, steps) -> {
                    TableProgress known = tables.get(name);
                    String id = steps.get(0).tableId();
                    if (known == null || !known.tableId().equals(id)) {
                        added.put(
                                name,
                                TableProgress.start(
                                        id, appId, new StepGroup(steps).tableVersion()));
                    }
                });
        tables.putAll(recovery == null ? added : recovery.admit(added));
    }

    private List<StepCommit> identify(
            TableProgress table, List<StepGroup> groups, long checkpointId) {
        if (!checkpointed && !groups.isEmpty()) {
            return OnlyRun.identify(groups, appId, runTag, checkpointId, watermark.take());
        }
        List<StepCommit> commits = new ArrayList<>();
        long last = table.last();
        for (StepGroup group : groups) {
            long version = TxnVersions.next(last, runTag);
            // Only the last commit completes the rows up to the watermark.
            boolean isLast = commits.size() == groups.size() - 1;
            commits.add(
                    group.toCommit(
                            table.appId(),
                            last,
                            version,
                            checkpointId,
                            isLast ? watermark.take() : null));
            last = version;
        }
        return commits;
    }
}
