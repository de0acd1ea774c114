package io.deltaj.flink.sink;

import io.deltaj.flink.options.StorageOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.plan.SinkSpec;
import io.deltaj.storage.StorageProvider;

import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.CheckpointConfig;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.InputFormatOperatorFactory;
import org.apache.flink.streaming.api.transformations.LegacySourceTransformation;
import org.apache.flink.streaming.api.transformations.WithBoundedness;

import java.util.Map;
import java.util.Optional;

/** Refuses jobs in which the sink would repeat rows, never commit them, or commit unsafely. */
final class JobSettings {
    private JobSettings() {}

    /** Returns whether commits follow checkpoints; if not, there is one at the end of the input. */
    static boolean check(SinkSpec spec, DataStream<?> input) {
        StreamExecutionEnvironment env = input.getExecutionEnvironment();
        checkLogStore(spec.options(), env);
        boolean unbounded = isUnbounded(input.getTransformation());
        if (unbounded && spec.mode().isAtomic()) {
            throw spec.options()
                    .invalid(
                            "overwriting or replacing a table is one commit at the end of the"
                                    + " input, but this input is unbounded. Bound it, or append to the"
                                    + " table.");
        }
        if (isBatch(env, unbounded)) {
            return false;
        }
        CheckpointConfig checkpoints = env.getCheckpointConfig();
        if (!checkpoints.isCheckpointingEnabled()) {
            if (unbounded) {
                throw spec.options()
                        .invalid(
                                "the input is unbounded and checkpointing is off, so no row would"
                                        + " ever be committed. Set"
                                        + " 'execution.checkpointing.interval'.");
            }
            return false;
        }
        if (checkpoints.getCheckpointingConsistencyMode() != CheckpointingMode.EXACTLY_ONCE) {
            throw spec.options()
                    .invalid(
                            "at-least-once checkpoints would repeat rows after a failure. Set"
                                    + " 'execution.checkpointing.mode' = 'EXACTLY_ONCE'.");
        }
        if (!env.getConfiguration()
                .get(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH)) {
            throw spec.options()
                    .invalid(
                            "without a final checkpoint the last rows of an input would never be committed. Set '%s' = 'true'."
                                    .formatted(
                                            CheckpointingOptions
                                                    .ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH
                                                    .key()));
        }
        return true;
    }

    /** A sink is built without its environment, and so knows only Flink's {@code config.yaml}. */
    private static void checkLogStore(TableOptions options, StreamExecutionEnvironment env) {
        String scheme = options.location().scheme();
        Map<String, String> ofJob =
                StorageOptions.complete(Map.of(), env.getConfiguration().toMap());
        Optional<String> named = StorageProvider.logStore(scheme, ofJob);
        if (named.isPresent()
                && StorageProvider.logStore(scheme, options.storageOptions()).isEmpty()) {
            throw options.invalid(
                    "the job's configuration names the LogStore %s, but the sink would commit without it. Give '%s' as an option of the sink, or in config.yaml."
                            .formatted(named.get(), StorageProvider.logStoreKey(scheme)));
        }
    }

    private static boolean isBatch(StreamExecutionEnvironment env, boolean unbounded) {
        return switch (env.getConfiguration().get(ExecutionOptions.RUNTIME_MODE)) {
            case BATCH -> true;
            case STREAMING -> false;
            case AUTOMATIC ->
                    !unbounded
                            && env.getTransformations().stream()
                                    .flatMap(end -> end.getTransitivePredecessors().stream())
                                    .noneMatch(JobSettings::isDeclaredUnbounded);
        };
    }

    private static boolean isUnbounded(Transformation<?> end) {
        return end.getTransitivePredecessors().stream()
                .anyMatch(step -> isDeclaredUnbounded(step) && !readsInputFormat(step));
    }

    private static boolean isDeclaredUnbounded(Transformation<?> step) {
        return step instanceof WithBoundedness source
                && source.getBoundedness() != Boundedness.BOUNDED;
    }

    /** Flink calls these sources unbounded, though they end. SQL's VALUES is one. */
    private static boolean readsInputFormat(Transformation<?> step) {
        return step instanceof LegacySourceTransformation<?> source
                && source.getOperatorFactory() instanceof InputFormatOperatorFactory;
    }
}
