package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.source.plan.ReadStoppedException;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.flink.source.split.CoordinatorEvents.JobCheckpoints;

import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fails the job at a version that cannot be read, but only after the sinks have committed all
 * earlier rows. Otherwise a restart from the offset in the error would skip those rows.
 */
final class DelayedStop {
    private static final Logger LOG = LoggerFactory.getLogger(DelayedStop.class);

    private final SourceQuery query;
    private final SplitEnumeratorContext<?> context;
    // Sinks begin to commit when the first checkpoint completes, and have finished by the second.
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
     * Fails the job if it is time to.
     *
     * @param error the planner's reason to stop, or null
     * @param checkpoints null until a reader has reported them
     */
    void check(
            @Nullable ReadStoppedException error,
            boolean allAssigned,
            @Nullable JobCheckpoints checkpoints) {
        if (error == null || thrown) {
            return;
        }
        if (!stopping) {
            stopping = true;
            LOG.warn(
                    "The job will fail once all earlier rows are committed. {}",
                    error.getMessage());
        }
        if ((allAssigned && !mayHaveEmitted) || committed.isPassed()) {
            fail(error);
        } else if (checkpoints == JobCheckpoints.NONE && !query.range().followsLog()) {
            fail(error.withoutCheckpoints());
        } else if (checkpoints == JobCheckpoints.NONE && drainedPolls > 1) {
            // Without checkpoints nothing confirms that the last rows have reached the sinks, so
            // they get one full poll interval.
            fail(error.withoutCheckpoints());
        }
    }

    private void fail(ReadStoppedException error) {
        thrown = true;
        // Going through callAsync lets the pending write of the consumer's offset finish first.
        context.callAsync(
                () -> true,
                (done, failure) -> {
                    throw error;
                });
    }
}
