package io.deltaj.flink.sync;

import io.deltaj.catalog.TableName;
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
    private final RestoreReport report;
    private final SyncCommitter tables;

    SyncSinkCommitter(SyncSpec spec, CommitterInitContext context) {
        this.context = context;

        CommitMetrics metrics = new CommitMetrics(context.metricGroup());
        Counter altered =
                context.metricGroup().counter("numAlterations", new ThreadSafeSimpleCounter());
        this.tables =
                new SyncCommitter(
                        spec,
                        SharedBudget.OF_THIS_PROCESS.resourcesFor(context, spec.sharedOptions()),
                        MAX_OPEN_TABLES,
                        (commit, alterations) -> {
                            metrics.accept(commit);
                            altered.inc(alterations);
                        });
        context.metricGroup().gauge("numOpenTables", tables::openTables);
        context.metricGroup().gauge("numCompactions", tables.background()::compactions);
        context.metricGroup().gauge("numCompactionFailures", tables.background()::failures);
        // This comes last, because Flink does not close a committer whose constructor threw.
        this.report = new RestoreReport(RestoreGate.of(spec, context), context.getTaskInfo());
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
            unchanged = report.during(() -> tables.commit(all, SyncCommitter.Origin.RESTORED));
        } else {
            // The aggregator has sent these, so its restore is over.
            report.close();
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

    private static SyncMessage.Commits commitsOf(CommitRequest<SyncMessage> request) {
        return (SyncMessage.Commits) request.getCommittable();
    }

    @Override
    public void close() throws Exception {
        report.close();
        tables.close();
    }
}
