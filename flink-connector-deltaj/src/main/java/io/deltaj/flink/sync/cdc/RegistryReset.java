package io.deltaj.flink.sync.cdc;

import io.deltaj.common.DeltaException;

import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.apache.flink.runtime.operators.coordination.OperatorEvent;
import org.jspecify.annotations.Nullable;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Makes Flink reset Flink CDC's schema registry when a change of columns is rolled back.
 *
 * <p>After a task's failure Flink restarts the tasks, and the registry keeps what it has learned
 * since the checkpoint. It would swallow the replayed change, which the table has not committed,
 * and cast the rows before it to the later schema. Only a global failover resets it.
 */
final class RegistryReset implements OperatorCoordinator {
    /** Sent before the writer's flush lets the registry apply the change. */
    record ColumnsChange() implements OperatorEvent {}

    record Maker(OperatorID id) implements OperatorCoordinator.Provider {
        @Override
        public OperatorID getOperatorId() {
            return id;
        }

        @Override
        public OperatorCoordinator create(Context context) {
            return new RegistryReset(context::failJob);
        }
    }

    private final Consumer<Throwable> failJob;
    private long latestCheckpoint = NO_CHECKPOINT;

    /** The latest checkpoint that began before the last change, if there was one since a reset. */
    private @Nullable Long changedAfter;

    private @Nullable Throwable taskFailure;

    RegistryReset(Consumer<Throwable> failJob) {
        this.failJob = failJob;
    }

    @Override
    public void handleEventFromOperator(int subtask, int attempt, OperatorEvent event) {
        changedAfter = latestCheckpoint;
    }

    @Override
    public void checkpointCoordinator(long checkpointId, CompletableFuture<byte[]> state) {
        latestCheckpoint = checkpointId;
        state.complete(new byte[0]);
    }

    @Override
    public void subtaskReset(int subtask, long checkpointId) {
        if (changedAfter != null && checkpointId <= changedAfter) {
            failJob.accept(
                    checkpointId == NO_CHECKPOINT
                            ? cannotReset()
                            : new DeltaException(
                                    "A task failed after a table's columns changed. deltaj restarts the whole job, so that Flink CDC's schema registry returns to the checkpoint too.",
                                    taskFailure));
        }
    }

    @Override
    public void resetToCheckpoint(long checkpointId, byte @Nullable [] state) {
        if (changedAfter != null && checkpointId == NO_CHECKPOINT) {
            failJob.accept(cannotReset());
        } else {
            changedAfter = null;
            latestCheckpoint = checkpointId;
        }
    }

    /** Without a checkpoint, the registry ignores even a global failover. */
    private Throwable cannotReset() {
        Throwable error =
                new SuppressRestartsException(
                        PipelineError.of(
                                        "the job failed after a table's columns changed and before its first checkpoint, and Flink CDC cannot replay that change")
                                .remedy(
                                        "No rows were committed. Mend the cause in the job's exception history, drop the tables that the job created, and submit it again"));
        if (taskFailure != null) {
            error.addSuppressed(taskFailure);
        }
        return error;
    }

    @Override
    public void start() {}

    @Override
    public void close() {}

    @Override
    public void notifyCheckpointComplete(long checkpointId) {}

    @Override
    public void executionAttemptFailed(int subtask, int attempt, @Nullable Throwable reason) {
        if (reason != null) {
            taskFailure = reason;
        }
    }

    @Override
    public void executionAttemptReady(int subtask, int attempt, SubtaskGateway gateway) {}
}
