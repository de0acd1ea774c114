package io.deltaj.flink.data.read;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.SourceTransformation;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A changelog source that depends on what the sink does with its rows. A source cannot see its
 * sink, so deltaj's sink calls these methods while Flink builds the job.
 */
@Internal
public interface SinkAwareChangelog {
    /**
     * Requires the changelog to start with the table's existing rows, because Flink's upsert
     * materializer drops the retraction of a row that it has not seen. The source throws at once,
     * or when the job starts without state.
     */
    void requireAllRows(String sinkTable);

    /** Orders the changes for a sink that applies them by this key, in the order of arrival. */
    void orderChangesFor(List<String> sinkKey);

    /** Calls {@link #requireAllRows} on the sources that feed a materializer before a sink. */
    static void checkInputOf(String sinkTable, Transformation<?> input) {
        for (Transformation<?> step : input.getTransitivePredecessors()) {
            if (isMaterializer(step)) {
                sourcesOf(step.getInputs()).forEach(source -> source.requireAllRows(sinkTable));
            }
        }
    }

    /** Calls {@link #orderChangesFor} on the sources whose retractions reach a keyed sink. */
    static void orderInputOf(List<String> sinkKey, Transformation<?> input) {
        sourcesOf(List.of(input)).forEach(source -> source.orderChangesFor(sinkKey));
    }

    private static List<SinkAwareChangelog> sourcesOf(List<Transformation<?>> inputs) {
        List<SinkAwareChangelog> sources = new ArrayList<>();
        Deque<Transformation<?>> steps = new ArrayDeque<>(inputs);
        Set<Transformation<?>> seen = new HashSet<>();
        while (!steps.isEmpty()) {
            Transformation<?> step = steps.remove();
            if (step instanceof SourceTransformation<?, ?, ?> source
                    && source.getSource() instanceof SinkAwareChangelog changelog) {
                sources.add(changelog);
            } else if (seen.add(step) && !retractsOnlyItsOwnRows(step)) {
                steps.addAll(step.getInputs());
            }
        }
        return sources;
    }

    /** Matches by class name: Flink has several materializers, and one is new in 2.3. */
    static boolean isMaterializer(Transformation<?> step) {
        return step instanceof OneInputTransformation<?, ?> operator
                && operator.getOperatorFactory() instanceof SimpleOperatorFactory<?> factory
                && (factory.getOperator() instanceof UpdateKeepingMaterializer
                        || factory.getOperator()
                                .getClass()
                                .getName()
                                .matches("org\\.apache\\.flink\\..*Sink\\w*Materializer\\w*"));
    }

    /** A keyed operator, such as an aggregate or a rank, retracts only rows that it has emitted. */
    private static boolean retractsOnlyItsOwnRows(Transformation<?> step) {
        return step instanceof OneInputTransformation<?, ?> operator
                && operator.getStateKeySelector() != null
                && !(operator.getOperatorFactory() instanceof SimpleOperatorFactory<?> factory
                        && factory.getOperator() instanceof BypassedMaterializer);
    }
}
