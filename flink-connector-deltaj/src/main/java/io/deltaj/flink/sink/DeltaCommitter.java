package io.deltaj.flink.sink;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.commit.TableCommitter;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sink.mode.SinkSpec;

import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Collection;

/**
 * The last stage: connects a {@link TableCommitter} to Flink's commit requests and metrics. Flink
 * runs as many committers as writers, but only the first gets committables. The others open
 * nothing.
 *
 * <p>A failed commit throws, which fails the job and keeps the committable in its checkpoint.
 * Flink's {@code signalFailedWithKnownReason} would drop the rows and carry on.
 */
final class DeltaCommitter implements Committer<Committable> {
    private final SinkSpec spec;
    private final CommitterInitContext context;
    private final WriterResources resources;
    private @Nullable TableCommitter table;

    DeltaCommitter(SinkSpec spec, CommitterInitContext context, SharedBudget budget)
            throws IOException {
        this.spec = spec;
        this.context = context;
        this.resources = budget.resourcesFor(context, spec.options());
        if (context.getTaskInfo().getIndexOfThisSubtask() == 0) {
            // An idle stream never commits, but it has metrics and background work.
            table = open();
        }
    }

    private TableCommitter open() throws IOException {
        MetricGroup metrics = context.metricGroup();
        try {
            TableCommitter opened =
                    new TableCommitter(spec, resources, CommitMetrics.ofOneTable(metrics));
            opened.gauges().forEach((name, value) -> metrics.gauge(name, value::getAsLong));
            return opened;
        } catch (DeltaException e) {
            throw StatementRefusedException.classify(spec, e);
        }
    }

    @Override
    public void commit(Collection<CommitRequest<Committable>> requests) throws IOException {
        for (CommitRequest<Committable> request : requests) {
            if (table == null) {
                table = open();
            }
            Committable committable = request.getCommittable();
            try {
                if (!table.commit(committable, isRestored(committable))) {
                    request.signalAlreadyCommitted();
                }
            } catch (DeltaException e) {
                throw StatementRefusedException.classify(spec, e);
            }
        }
    }

    /** Whether an earlier run of this task may have been given the same committable. */
    private boolean isRestored(Committable committable) {
        return committable.checkpointId() <= context.getRestoredCheckpointId().orElse(-1)
                || (committable.version() == TxnVersions.ONLY
                        && context.getTaskInfo().getAttemptNumber() > 0);
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(table);
    }
}
