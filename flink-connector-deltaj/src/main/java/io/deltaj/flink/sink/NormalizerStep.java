package io.deltaj.flink.sink;

import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.options.TableOptions;

import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.operators.KeyedProcessOperator;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.api.config.OptimizerConfigOptions;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;

import java.util.List;
import java.util.Objects;

/**
 * Fits Flink's ChangelogNormalize, which remembers each key's last row, to a merge rule, or refuses
 * the job.
 */
final class NormalizerStep {
    private NormalizerStep() {}

    /** Takes the operator's step, and the NOT NULL enforcer that it feeds row by row. */
    static void adapt(
            TableOptions options,
            Transformation<?> step,
            Transformation<?> enforcer,
            DataStream<RowData> input) {
        if (PlannerSteps.isOperator(step, "KeyedMapBundleOperator")) {
            throw options.invalid(
                            "with mini-batches Flink passes on only the last of a key's changes, and the merge rule needs them all")
                    .remedy(
                            "Set '%s' = 'false'",
                            ExecutionConfigOptions.TABLE_EXEC_MINIBATCH_ENABLED.key());
        }
        if (!RuleOptions.isOrdered(options)) {
            return;
        }
        var duplicates = ExecutionConfigOptions.TABLE_EXEC_SOURCE_CDC_EVENTS_DUPLICATE;
        if (input.getExecutionEnvironment().getConfiguration().get(duplicates)) {
            throw options.invalid(
                            "under '%s' Flink drops a delete that comes early, and gives any other the order of the row before it",
                            duplicates.key())
                    .remedy(
                            "Set it to 'false': under 'sink.order-by' a repeated change is harmless");
        }
        if (feedsOthers(step, enforcer, input)) {
            throw options.invalid(
                            "under 'sink.order-by' the sink needs every delete of its upsert source, and shares that source with another part of the job")
                    .remedy(
                            "Set '%s' = 'false'",
                            OptimizerConfigOptions.TABLE_OPTIMIZER_REUSE_SUB_PLAN_ENABLED.key());
        }
        keepDeletes(options, step);
    }

    /** Whether a step's rows go anywhere but through the enforcer to this sink. */
    private static boolean feedsOthers(
            Transformation<?> step, Transformation<?> enforcer, DataStream<RowData> input) {
        List<Transformation<?>> upstream = enforcer.getTransitivePredecessors();
        return input.getExecutionEnvironment().getTransformations().stream()
                .flatMap(end -> end.getTransitivePredecessors().stream())
                .distinct()
                .filter(
                        other ->
                                !other.equals(step)
                                        && other.getTransitivePredecessors().contains(step))
                .anyMatch(
                        other ->
                                upstream.contains(other)
                                        ? !PlannerSteps.isRowByRow(other)
                                        : !other.getTransitivePredecessors().contains(enforcer));
    }

    @SuppressWarnings("unchecked")
    private static void keepDeletes(TableOptions options, Transformation<?> step) {
        try {
            var function =
                    ((KeyedProcessOperator<RowData, RowData, RowData>)
                                    Objects.requireNonNull(PlannerSteps.operatorOf(step)))
                            .getUserFunction();
            if (!(function instanceof DeleteKeepingNormalizer)) {
                RowType rowType = ((InternalTypeInfo<?>) step.getOutputType()).toRowType();
                PlannerSteps.replaceOperator(
                        step,
                        new KeyedProcessOperator<>(new DeleteKeepingNormalizer(function, rowType)));
            }
        } catch (ClassCastException | ReflectiveOperationException e) {
            throw options.invalid(
                            "this Flink's ChangelogNormalize would drop deletes, and cannot be adapted: %s",
                            e)
                    .remedy(
                            "Read the source as inserts, and mark the deletes with 'sink.delete-when'");
        }
    }
}
