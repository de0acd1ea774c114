package io.deltaj.flink.sink;

import io.deltaj.common.TableError;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.mode.SinkSpec;

import org.apache.flink.api.common.functions.Function;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.MasterTriggerRestoreHook;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.streaming.api.checkpoint.WithMasterCheckpointHook;
import org.jspecify.annotations.Nullable;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Keeps a statement, such as an overwrite, from committing when {@code stop --drain} cuts its input
 * short. An operator cannot tell a drain from the real end of the input until the barrier of the
 * stop's savepoint arrives.
 *
 * <p>With checkpoints, the commit waits for that savepoint to complete, so the aggregator fails the
 * savepoint. Without checkpoints, Flink commits before the barrier arrives, so the JobManager must
 * refuse the savepoint before any source is drained. A hook there cannot see the type of a
 * savepoint, so it refuses all savepoints.
 */
class DrainGuard implements Function {
    private static final long serialVersionUID = 1L;

    final TableRef table;

    private DrainGuard(TableRef table) {
        this.table = table;
    }

    static DrainGuard of(SinkSpec spec, boolean checkpointed) {
        return spec.mode().commitsOnceAtEnd() && !checkpointed
                ? new RefusingSavepoints(spec.table())
                : new DrainGuard(spec.table());
    }

    /** Throws if the first barrier after the end of a statement's input belongs to a drain. */
    void confirmEndOfInput(CheckpointOptions barrier) {
        if (barrier.getCheckpointType() instanceof SavepointType savepoint
                && savepoint.shouldDrain()) {
            throw TableError.of(
                            table,
                            "is being overwritten or created from a whole input, and a stop with drain would commit only a part of it")
                    .remedy(
                            "Nothing was changed. Cancel the job to give it up, or stop it without drain to resume it later");
        }
    }

    /** Flink registers the hook of an operator's function with the checkpoint coordinator. */
    private static final class RefusingSavepoints extends DrainGuard
            implements WithMasterCheckpointHook<Void>, MasterTriggerRestoreHook<Void> {
        private static final long serialVersionUID = 1L;

        RefusingSavepoints(TableRef table) {
            super(table);
        }

        @Override
        public MasterTriggerRestoreHook<Void> createMasterTriggerRestoreHook() {
            return this;
        }

        @Override
        public String getIdentifier() {
            return "deltaj statement on " + table;
        }

        @Override
        public CompletableFuture<Void> triggerCheckpoint(
                long checkpointId, long timestamp, Executor executor) {
            return CompletableFuture.failedFuture(
                    TableError.of(
                                    table,
                                    "is being overwritten or created by a job without checkpointing, which cannot take a savepoint: a stop with drain would commit only a part of the input")
                            .remedy(
                                    "Nothing was changed. Cancel the job to give it up, and set 'execution.checkpointing.interval' if you need savepoints"));
        }

        @Override
        public void restoreCheckpoint(long checkpointId, @Nullable Void data) {}

        @Override
        public @Nullable SimpleVersionedSerializer<Void> createCheckpointDataSerializer() {
            return null;
        }
    }
}
