package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.source.plan.ReadStoppedException;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.flink.source.split.CoordinatorEvents.JobCheckpoints;

import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fails the job at a version that cannot be read, but only when all before it is safe: a restart
 * from the offset in the error would otherwise skip rows that the sinks had not yet committed.
 */
final class DelayedStop {
    private static final Logger LOG = LoggerFactory.getLogger(DelayedStop.class);

    private final SourceQuery query;
    private final SplitEnumeratorContext<?> context;
    // Sinks commit when the first completes, and have done so when the second does.
    private final CheckpointFence committed = new CheckpointFence(2);
    private boolean mayHaveEmitted;
    private boolean stopping;
    private boolean thrown;
    private int drainedPolls;

    DelayedStop(SourceQuery query, SplitEnumeratorContext<?> context, boolean restored) {
        this.query = query;
        this.context = context;
        this.mayHaveEmitted = restored;
    }

    void assigned() {
        mayHaveEmitted = true;
    }

    void readerFailed() {
        committed.reset();
        drainedPolls = 0;
    }

    void tick(boolean drained) {
        drainedPolls = stopping && drained ? drainedPolls + 1 : 0;
    }

    void beginCheckpoint(long checkpointId, boolean drained) {
        committed.begin(checkpointId, stopping && drained);
    }

    void completeCheckpoint(long checkpointId) {
        committed.complete(checkpointId);
    }

    /**
     * Takes the planner's reason to stop, if it has one, and the checkpoints, if they are known.
     */
    void check(
            @Nullable ReadStoppedException stop,
            boolean allAssigned,
            @Nullable JobCheckpoints checkpoints) {
        if (stop == null || thrown) {
            return;
        }
        if (!stopping) {
            stopping = true;
            LOG.warn(
                    "The job will fail once all earlier rows are committed. {}", stop.getMessage());
        }
        if ((allAssigned && !mayHaveEmitted) || committed.isPassed()) {
            fail(stop);
        } else if (checkpoints == JobCheckpoints.NONE && !query.range().followsLog()) {
            fail(stop.withoutCheckpoints());
        } else if (checkpoints == JobCheckpoints.NONE && drainedPolls > 1) {
            // Nothing tells when the last rows have arrived. They have had a whole poll interval.
            fail(stop.withoutCheckpoints());
        }
    }

    private void fail(ReadStoppedException stop) {
        thrown = true;
        // This queues behind the last write of the consumer's offset.
        context.callAsync(
                () -> true,
                (done, failure) -> {
                    throw stop;
                });
    }
}
