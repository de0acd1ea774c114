package io.deltaj.flink.sink;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.runtime.partitioner.GlobalPartitioner;

/** Puts a sink's one aggregator behind its writers. */
@Internal
public final class AggregatorStage {
    private AggregatorStage() {}

    /** Also gives the writers the parallelism that the options ask for. */
    public static <I, O> DataStream<O> add(
            DataStream<I> written,
            TableOptions options,
            TypeInformation<O> type,
            OneInputStreamOperator<I, O> aggregator) {
        Transformation<?> writer = writerOf(written.getTransformation());
        options.find(DeltaOptions.SINK_PARALLELISM).ifPresent(writer::setParallelism);
        // Flink aligns this exchange by itself, but not in a job that Flink CDC has put together.
        GlobalPartitioner<I> toOne = new GlobalPartitioner<>();
        toOne.disableUnalignedCheckpoints();
        SingleOutputStreamOperator<O> aggregated =
                new DataStream<>(
                                written.getExecutionEnvironment(),
                                new PartitionTransformation<>(written.getTransformation(), toOne))
                        .transform("Aggregator", type, aggregator)
                        .forceNonParallel();
        // The writer has the sink's uid. Flink prefixes the aggregator's uid with it, and
        // refuses an aggregator uid if the sink has none.
        if (writer.getUid() != null) {
            aggregated.uid("aggregator");
        }
        return aggregated;
    }

    /** Returns the writers' step, given the stream of their results. */
    public static Transformation<?> writerOf(Transformation<?> step) {
        return step instanceof PartitionTransformation ? writerOf(step.getInputs().get(0)) : step;
    }
}
