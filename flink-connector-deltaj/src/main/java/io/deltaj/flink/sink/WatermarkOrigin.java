package io.deltaj.flink.sink;

import io.deltaj.flink.sink.committable.CommitWatermark.Scale;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.transformations.TimestampsAndWatermarksTransformation;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

import java.util.EnumSet;
import java.util.HashSet;
import java.util.Set;

/** Tells from the steps before a sink what its watermarks mean, which their numbers do not show. */
@Internal
public final class WatermarkOrigin {
    private final Set<Transformation<?>> visited = new HashSet<>();
    private final Set<Scale> scales = EnumSet.noneOf(Scale.class);

    private WatermarkOrigin() {}

    /**
     * Returns null if the watermarks are not about event time. Under mini-batching, unless the
     * query needs event time, the planner replaces them with ticks of the processing time.
     *
     * @param planned whether the input comes from the SQL planner
     */
    public static @Nullable Scale scaleOf(Transformation<?> input, boolean planned) {
        if (input.getTransitivePredecessors().stream()
                .anyMatch(
                        step ->
                                PlannerSteps.isOperator(
                                        step, "ProcTimeMiniBatchAssignerOperator"))) {
            return null;
        }
        WatermarkOrigin origin = new WatermarkOrigin();
        origin.visit(input, planned);
        return origin.scales.size() == 1 ? origin.scales.iterator().next() : Scale.UNKNOWN;
    }

    /** Follows each input back to the nearest step that shows the type of its event time. */
    private void visit(Transformation<?> step, boolean planned) {
        if (!visited.add(step)) {
            return;
        }
        if (step instanceof TimestampsAndWatermarksTransformation) {
            scales.add(Scale.INSTANT);
        } else if (!addRowTimes(step)) {
            boolean inQuery = planned || PlannerSteps.isOperator(step, "OutputConversionOperator");
            step.getInputs().forEach(input -> visit(input, inQuery));
            if (step.getInputs().isEmpty()) {
                // A scan can make watermarks from a computed column that the query never reads.
                scales.add(inQuery ? Scale.UNKNOWN : Scale.INSTANT);
            }
        }
    }

    private boolean addRowTimes(Transformation<?> step) {
        boolean found = false;
        if (step.getOutputType() instanceof InternalTypeInfo<?> rows) {
            for (LogicalType field : rows.toLogicalType().getChildren()) {
                if (field.isAnyOf(
                                LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE,
                                LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE)
                        && LogicalTypeChecks.isRowtimeAttribute(field)) {
                    scales.add(
                            field.is(LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE)
                                    ? Scale.LOCAL
                                    : Scale.INSTANT);
                    found = true;
                }
            }
        }
        return found;
    }
}
