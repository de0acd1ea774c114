package io.deltaj.flink.sink;

import io.deltaj.flink.data.read.BypassedMaterializer;
import io.deltaj.flink.data.read.SinkAwareChangelog;
import io.deltaj.flink.data.read.UpdateKeepingMaterializer;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.reject.BadRowPolicy;

import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.sink.constraint.ConstraintEnforcer;
import org.jspecify.annotations.Nullable;

import java.lang.reflect.Field;
import java.util.List;
import java.util.Objects;

/**
 * Keeps the operators that Flink's SQL planner puts before a sink from changing the outcome of the
 * sink's rules. For a table with a key or another NOT NULL column, they are:
 *
 * <pre>
 * query -> NOT NULL enforcer -> [shuffle -> upsert materializer] -> [timestamp inserter] -> sink
 * </pre>
 *
 * <p>Flink has no setting for one sink that removes them, and a job without uids could not restore
 * if it had. So they stay in the job, with their ids, and only what they do is changed.
 */
final class PlannerSteps {
    private PlannerSteps() {}

    /** Does nothing if the input does not come straight from the planner. */
    static void adapt(SinkSpec spec, DataStream<RowData> input) {
        TableOptions options = spec.options();
        Transformation<?> step = skip(input.getTransformation(), "StreamRecordTimestampInserter");
        Transformation<?> materializer = null;
        if (SinkAwareChangelog.isMaterializer(step)
                || operatorOf(step) instanceof BypassedMaterializer) {
            materializer = step;
            step = skip(inputOf(step), "WatermarkTimestampAssigner");
        }
        while (step instanceof PartitionTransformation) {
            step = inputOf(step);
        }
        if (!(operatorOf(step) instanceof ConstraintEnforcer enforcer)) {
            return;
        }
        NullChecks.adapt(spec, enforcer);
        if (RuleOptions.needsEveryChange(options)) {
            List<Transformation<?>> origins = originsOf(step);
            for (Transformation<?> origin : origins) {
                if (origin.getName().startsWith("ChangelogNormalize")) {
                    NormalizerStep.adapt(options, origin, step, input);
                }
            }
            if (materializer != null) {
                bypass(options, materializer, origins);
            }
        } else if (materializer != null && BadRowPolicy.of(spec) == BadRowPolicy.REJECT) {
            keepUpdates(options, materializer);
        }
    }

    /** Returns the nearest steps upstream that do more than map or filter each row. */
    private static List<Transformation<?>> originsOf(Transformation<?> step) {
        return isRowByRow(step)
                ? step.getInputs().stream().flatMap(input -> originsOf(input).stream()).toList()
                : List.of(step);
    }

    static boolean isRowByRow(Transformation<?> step) {
        return step instanceof UnionTransformation
                || (step instanceof OneInputTransformation<?, ?> operator
                        && operator.getStateKeySelector() == null);
    }

    /**
     * The materializer drops the delete of a row that it has not seen, and turns an update into a
     * delete and an insert. Changes that come straight from a source need none. After a join or an
     * aggregate, a late retraction would delete a live row without it.
     */
    private static void bypass(
            TableOptions options, Transformation<?> materializer, List<Transformation<?>> origins) {
        if (isOperator(materializer, "WatermarkCompactingSinkMaterializer")) {
            throw options.invalid("ON CONFLICT and the merge rule would both choose a key's row")
                    .remedy("Write ON CONFLICT DO DEDUPLICATE, which leaves that to the rule");
        }
        for (Transformation<?> origin : origins) {
            if (!origin.getInputs().isEmpty()) {
                throw options.invalid(
                                "Flink cannot tell that a key's changes leave %s in order, and its upsert materializer would hide some of them from the merge rule",
                                origin.getName())
                        .remedy(
                                "Give the query the table's key, as with GROUP BY. If the changes do come in order, set '%s' = 'NONE'",
                                ExecutionConfigOptions.TABLE_EXEC_SINK_UPSERT_MATERIALIZE.key());
            }
        }
        try {
            replaceOperator(materializer, new BypassedMaterializer());
        } catch (ReflectiveOperationException e) {
            throw unknownMaterializer(options, e);
        }
    }

    /** The materializer of DO NOTHING and DO ERROR is left alone: it sends only net changes. */
    @SuppressWarnings("unchecked")
    private static void keepUpdates(TableOptions options, Transformation<?> materializer) {
        if (!isOperator(materializer, "SinkUpsertMaterializer")
                && !isOperator(materializer, "SinkUpsertMaterializerV2")) {
            return;
        }
        var original =
                (OneInputStreamOperator<RowData, RowData>)
                        Objects.requireNonNull(operatorOf(materializer));
        try {
            replaceOperator(materializer, new UpdateKeepingMaterializer(original));
        } catch (ReflectiveOperationException e) {
            throw unknownMaterializer(options, e);
        }
    }

    /** The stream graph already holds the step's factory, so the factory itself must change. */
    static void replaceOperator(Transformation<?> step, StreamOperator<RowData> operator)
            throws ReflectiveOperationException {
        Field field = SimpleOperatorFactory.class.getDeclaredField("operator");
        field.setAccessible(true);
        field.set(((OneInputTransformation<?, ?>) step).getOperatorFactory(), operator);
    }

    private static IllegalArgumentException unknownMaterializer(
            TableOptions options, ReflectiveOperationException cause) {
        return options.invalid("this Flink's upsert materializer cannot be adapted: %s", cause)
                .remedy(
                        "Set '%s' = 'NONE'",
                        ExecutionConfigOptions.TABLE_EXEC_SINK_UPSERT_MATERIALIZE.key());
    }

    private static Transformation<?> skip(Transformation<?> step, String operator) {
        return isOperator(step, operator) ? inputOf(step) : step;
    }

    /** Compares by name, because not every supported Flink has each of these classes. */
    static boolean isOperator(Transformation<?> step, String simpleName) {
        Object operator = operatorOf(step);
        return operator != null && operator.getClass().getSimpleName().equals(simpleName);
    }

    static @Nullable Object operatorOf(Transformation<?> step) {
        return step instanceof OneInputTransformation<?, ?> one
                        && one.getOperatorFactory() instanceof SimpleOperatorFactory<?> factory
                ? factory.getOperator()
                : null;
    }

    private static Transformation<?> inputOf(Transformation<?> step) {
        return step.getInputs().get(0);
    }
}
