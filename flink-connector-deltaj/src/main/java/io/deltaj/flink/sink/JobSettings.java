package io.deltaj.flink.sink;

import io.deltaj.flink.options.ClusterSettings;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.mode.SinkSpec;

import org.apache.flink.annotation.Internal;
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

/** Refuses jobs in which the sink would repeat rows, never commit them, or commit unsafely. */
@Internal
public final class JobSettings {
    private JobSettings() {}

    /**
     * Returns true if the job takes checkpoints. Otherwise the sink commits once, at the end of the
     * input.
     */
    static boolean check(SinkSpec spec, DataStream<?> input) {
        return check(spec.options(), spec.mode().commitsOnceAtEnd(), input);
    }

    /** Like {@link #check(SinkSpec, DataStream)}, for any sink's options. */
    public static boolean check(TableOptions options, boolean statement, DataStream<?> input) {
        StreamExecutionEnvironment env = input.getExecutionEnvironment();
        ClusterSettings.requireKnownToSink(options, env.getConfiguration().toMap());
        boolean unbounded = isUnbounded(input.getTransformation());
        if (unbounded && statement) {
            throw options.invalid(
                            "overwriting or replacing a table is one commit at the end of the input, but this input is unbounded")
                    .remedy("Bound it, or append to the table");
        }
        if (isBatch(env, unbounded)) {
            return false;
        }
        CheckpointConfig checkpoints = env.getCheckpointConfig();
        if (!checkpoints.isCheckpointingEnabled()) {
            if (unbounded) {
                throw options.invalid(
                                "the input is unbounded and checkpointing is off, so no row would ever be committed")
                        .remedy("Set 'execution.checkpointing.interval'");
            }
            return false;
        }
        if (checkpoints.getCheckpointingConsistencyMode() != CheckpointingMode.EXACTLY_ONCE) {
            throw options.invalid("at-least-once checkpoints would repeat rows after a failure")
                    .remedy("Set 'execution.checkpointing.mode' = 'EXACTLY_ONCE'");
        }
        if (!env.getConfiguration()
                .get(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH)) {
            throw options.invalid(
                            "without a final checkpoint the last rows of an input would never be committed")
                    .remedy(
                            "Set '%s' = 'true'",
                            CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH.key());
        }
        return true;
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

    /** Flink declares input format sources, such as SQL's VALUES, unbounded although they end. */
    private static boolean readsInputFormat(Transformation<?> step) {
        return step instanceof LegacySourceTransformation<?> source
                && source.getOperatorFactory() instanceof InputFormatOperatorFactory;
    }
}
