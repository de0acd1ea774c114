package io.deltaj.flink.sync;

import io.deltaj.catalog.TableName;
import io.deltaj.common.Threads;
import io.deltaj.flink.sink.CommitMetrics;
import io.deltaj.flink.sink.SharedBudget;
import io.deltaj.flink.sync.commit.SyncCommitter;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.SyncMessage;

import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.ThreadSafeSimpleCounter;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * The last stage: connects a {@link SyncCommitter} to Flink's commit requests and metrics. A failed
 * commit throws, which fails the job and keeps the commits in their checkpoint.
 *
 * <p>Flink calls it once for each checkpoint, in their order. After a rescale a table's restored
 * commits may be in another subtask than its new ones. They still come first, because Flink makes
 * them before the task runs, and no checkpoint completes until all tasks run.
 */
final class SyncSinkCommitter implements Committer<SyncMessage> {
    private static final int MAX_OPEN_TABLES = 512;

    private final CommitterInitContext context;
    private final RestoreGate gate;
    private final SyncCommitter tables;

    SyncSinkCommitter(SyncSpec spec, CommitterInitContext context) {
        this.context = context;
        this.gate = RestoreGate.of(spec, context);
        CommitMetrics metrics = new CommitMetrics(context.metricGroup());
        Counter altered =
                context.metricGroup().counter("numAlterations", new ThreadSafeSimpleCounter());
        this.tables =
                new SyncCommitter(
                        spec,
                        SharedBudget.OF_THIS_PROCESS.resourcesFor(context, spec.sharedOptions()),
                        MAX_OPEN_TABLES,
                        (report, alterations) -> {
                            metrics.accept(report);
                            altered.inc(alterations);
                        });
        context.metricGroup().gauge("numOpenTables", tables::openTables);
        context.metricGroup().gauge("numCompactions", tables.background()::compactions);
        context.metricGroup().gauge("numCompactionFailures", tables.background()::failures);
    }

    @Override
    public void commit(Collection<CommitRequest<SyncMessage>> requests) throws IOException {
        List<SyncMessage.Commits> all =
                requests.stream().map(SyncSinkCommitter::commitsOf).toList();
        if (all.isEmpty()) {
            return;
        }
        Set<TableName> unchanged;
        if (all.get(0).checkpointId() <= context.getRestoredCheckpointId().orElse(-1)) {
            unchanged = commitRestored(all);
        } else {
            boolean repeated =
                    context.getTaskInfo().getAttemptNumber() > 0
                            && all.stream().anyMatch(SyncMessage.Commits::endsOnlyRun);
            unchanged =
                    tables.commit(
                            all,
                            repeated ? SyncCommitter.Origin.REPEATED : SyncCommitter.Origin.NEW);
        }
        requests.stream()
                .filter(request -> unchanged.contains(commitsOf(request).table()))
                .forEach(CommitRequest::signalAlreadyCommitted);
    }

    /** Keeps telling the aggregator that it is at work, however long that takes. */
    private Set<TableName> commitRestored(List<SyncMessage.Commits> all) throws IOException {
        int subtask = context.getTaskInfo().getIndexOfThisSubtask();
        long pause = RestoreGate.REPORT_LIFETIME.toMillis() / 6;
        ScheduledExecutorService reporter =
                Executors.newSingleThreadScheduledExecutor(Threads.named("deltaj-restore"));
        gate.setBusy(subtask, true);
        Future<?> reports =
                reporter.scheduleWithFixedDelay(
                        () -> gate.setBusy(subtask, true), pause, pause, TimeUnit.MILLISECONDS);
        try {
            return tables.commit(all, SyncCommitter.Origin.RESTORED);
        } finally {
            reports.cancel(false);
            Threads.stop(reporter, Threads.FOREVER);
            if (!Thread.currentThread().isInterrupted()) {
                gate.setBusy(subtask, false);
            }
        }
    }

    private static SyncMessage.Commits commitsOf(CommitRequest<SyncMessage> request) {
        return (SyncMessage.Commits) request.getCommittable();
    }

    @Override
    public void close() throws Exception {
        tables.close();
    }
}
