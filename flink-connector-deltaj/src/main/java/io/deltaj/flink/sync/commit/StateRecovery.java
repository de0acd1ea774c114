package io.deltaj.flink.sync.commit;

import io.deltaj.catalog.TableName;
import io.deltaj.common.DeltaException;
import io.deltaj.common.ParallelWork;
import io.deltaj.common.TableError;
import io.deltaj.flink.sink.commit.StaleStateCheck;
import io.deltaj.flink.sink.committable.AggregatorState;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sync.alter.DroppedTable;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.log.DeltaLog;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** Checks the aggregator's restored state against the tables, and waits for its commits. */
final class StateRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(StateRecovery.class);

    private final SyncSpec spec;

    /**
     * The result of a restore.
     *
     * @param tables those that still exist
     * @param stale whether the sink must go on under a new identity
     */
    record Outcome(Map<TableName, TableProgress> tables, boolean stale) {}

    StateRecovery(SyncSpec spec) {
        this.spec = spec;
    }

    /** Deletes no table unless all tables accept the state. */
    Outcome run(SyncState state, CommitterWatch committers) throws IOException {
        if (!state.aligned()) {
            throw TableError.about(
                            "The sink of many tables",
                            "the savepoint is from a job without checkpointing, where Flink does not align barriers")
                    .remedy(
                            "Run the job from the start, and set 'execution.checkpointing.interval' if you need savepoints");
        }
        StaleTables refused = new StaleTables(spec);
        Map<TableName, TableProgress> present = new ConcurrentHashMap<>();
        forEach(
                state.tables().entrySet(),
                entry -> {
                    TableName name = entry.getKey();
                    TableProgress progress = entry.getValue();
                    Optional<FoundTable> found =
                            progress.dropped()
                                    ? FoundTable.unlessDropped(spec, name, progress.tableId())
                                    : FoundTable.named(spec, name);
                    Optional<FoundTable> own =
                            found.filter(table -> table.id().equals(progress.tableId()));
                    if (own.isPresent()) {
                        present.put(name, progress);
                        // A stale state's commits are made too, and the writers must see them.
                        if (accepts(name, own.get(), progress, refused) || refused.continues()) {
                            awaitCommits(name, own.get(), progress, committers, refused);
                        }
                    } else if (spec.names().mayBeGone(name)) {
                        LOG.info("Table {} starts anew, as 'sync.dropped-tables' allows", name);
                    } else if (!progress.dropped()) {
                        refused.addGone(name);
                    }
                });
        refused.throwUnlessContinuing();
        forEach(
                state.tables().entrySet().stream()
                        .filter(entry -> entry.getValue().dropped())
                        .toList(),
                entry -> {
                    committers.awaitIdle();
                    if (DroppedTable.finish(
                            spec.directory(), entry.getKey(), entry.getValue().tableId())) {
                        present.remove(entry.getKey());
                    }
                });
        present.replaceAll((name, progress) -> progress.kept());
        return new Outcome(present, !refused.isEmpty());
    }

    /**
     * Checks tables that the state lacks. One that has the sink's identity was written by a run
     * that had gone beyond this state.
     *
     * @return the tables, of which the stale ones have a new identity
     */
    Map<TableName, TableProgress> admit(Map<TableName, TableProgress> added) throws IOException {
        Map<TableName, TableProgress> admitted = new ConcurrentHashMap<>(added);
        StaleTables refused = new StaleTables(spec);
        forEach(
                added.entrySet(),
                entry -> {
                    TableProgress progress = entry.getValue();
                    if (!accepts(
                            entry.getKey(),
                            FoundTable.require(spec, entry.getKey(), progress.tableId()),
                            progress,
                            refused)) {
                        admitted.put(
                                entry.getKey(),
                                TableProgress.start(
                                        progress.tableId(),
                                        UUID.randomUUID().toString(),
                                        progress.baseVersion()));
                    }
                });
        refused.throwUnlessContinuing();
        return admitted;
    }

    private static <T> void forEach(Collection<T> tables, ParallelWork.Action<T> action)
            throws IOException {
        ParallelWork.forEach(tables, SyncCommitter.THREADS, "deltaj-restore", action);
    }

    private boolean accepts(
            TableName name, FoundTable table, TableProgress progress, StaleTables refused)
            throws IOException {
        Optional<DeltaException> stale =
                StaleStateCheck.run(table.ref(), progress.asState(), table.log(), false);
        stale.ifPresent(cause -> refused.add(name, cause));
        return stale.isEmpty();
    }

    private void awaitCommits(
            TableName name,
            FoundTable table,
            TableProgress progress,
            CommitterWatch committers,
            StaleTables refused)
            throws IOException {
        DeltaLog log = table.log();
        AggregatorState state = progress.asState();
        boolean committed =
                StaleStateCheck.hasLastCommit(state, log, table.snapshot())
                        || committers.await(
                                () ->
                                        StaleStateCheck.hasLastCommit(
                                                state, log, log.update().requireTable()));
        if (!committed) {
            refused.add(
                    name,
                    TableError.of(
                                    table.ref(),
                                    "lacks %s of the restored state, and no committer is making it. Its log was cut short or put back from a backup, or the committer's state was not restored",
                                    TxnVersions.describe(progress.last()))
                            .remedy(
                                    "Bring the later commits back, restore all of the sink's state, or set 'sink.on-stale-state' = 'continue' to go on without those changes"));
        }
    }
}
