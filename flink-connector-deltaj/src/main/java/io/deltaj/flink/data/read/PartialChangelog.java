package io.deltaj.flink.data.read;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.SourceTransformation;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;

/**
 * A source whose changelog may start without the table's rows, and so retract rows that it never
 * emitted. Flink's upsert materializer drops such retractions. Only a sink can see that the planner
 * has put one into the job.
 */
@Internal
public interface PartialChangelog {
    /** Refuses a start, now or when the job starts without state, that leaves rows out. */
    void requireAllRows(String sinkTable);

    /** Calls {@link #requireAllRows} on the sources that feed a materializer before a sink. */
    static void checkInputOf(String sinkTable, Transformation<?> input) {
        Deque<Transformation<?>> steps = new ArrayDeque<>();
        for (Transformation<?> step : input.getTransitivePredecessors()) {
            if (isMaterializer(step)) {
                steps.addAll(step.getInputs());
            }
        }
        Set<Transformation<?>> seen = new HashSet<>();
        while (!steps.isEmpty()) {
            Transformation<?> step = steps.remove();
            if (step instanceof SourceTransformation<?, ?, ?> source
                    && source.getSource() instanceof PartialChangelog changelog) {
                changelog.requireAllRows(sinkTable);
            } else if (seen.add(step) && !retractsOnlyItsOwnRows(step)) {
                steps.addAll(step.getInputs());
            }
        }
    }

    /** There are several such operators, and Flink 2.2 lacks one of 2.3's. */
    private static boolean isMaterializer(Transformation<?> step) {
        return step instanceof OneInputTransformation<?, ?> operator
                && operator.getOperatorFactory() instanceof SimpleOperatorFactory<?> factory
                && factory.getOperator()
                        .getClass()
                        .getName()
                        .matches("org\\.apache\\.flink\\..*Sink\\w*Materializer\\w*");
    }

    /** An aggregate or a rank has emitted whatever it retracts. */
    private static boolean retractsOnlyItsOwnRows(Transformation<?> step) {
        return step instanceof OneInputTransformation<?, ?> operator
                && operator.getStateKeySelector() != null;
    }
}
