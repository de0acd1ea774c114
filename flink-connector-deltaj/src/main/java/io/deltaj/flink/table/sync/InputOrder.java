package io.deltaj.flink.table.sync;

import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;
import org.apache.flink.streaming.runtime.partitioner.ForwardPartitioner;
import org.apache.flink.streaming.runtime.partitioner.GlobalPartitioner;

import java.util.List;
import java.util.stream.Stream;

/**
 * Keeps the events of one source subtask, and so of one Kafka partition, on one path to the sink.
 * Two changes of a key that took different paths could swap, and leave the older row.
 *
 * @param jobParallelism of the steps that have none of their own
 */
record InputOrder(SyncDeclaration declared, int jobParallelism) {
    /** Adjusts or refuses the steps from the sources up to this one. */
    void keep(Transformation<?> step) {
        List<Transformation<?>> inputs = step.getInputs();
        if (step instanceof UnionTransformation) {
            inputs.forEach(this::keep);
            return;
        }
        if (inputs.isEmpty()) {
            return;
        }
        if (inputs.size() > 1) {
            throw reordered("joins them");
        }
        Transformation<?> input = inputs.get(0);
        keep(input);
        if (step instanceof PartitionTransformation<?> exchange) {
            if (exchange.getPartitioner() instanceof GlobalPartitioner) {
                return;
            }
            if (!(exchange.getPartitioner() instanceof ForwardPartitioner)) {
                throw reordered("shuffles them");
            }
        }
        if (parallelismOf(step) != 1) {
            followParallelism(step, input);
        }
    }

    /** Flink rebalances between two parallelisms, as after a source with 'scan.parallelism'. */
    private void followParallelism(Transformation<?> step, Transformation<?> input) {
        List<Integer> senders = sendersOf(input).map(this::parallelismOf).distinct().toList();
        if (senders.equals(List.of(parallelismOf(step)))) {
            return;
        }
        if (senders.size() > 1 || step.isParallelismConfigured()) {
            throw reordered("changes their parallelism before " + step.getName());
        }
        step.setParallelism(senders.get(0));
    }

    private static Stream<Transformation<?>> sendersOf(Transformation<?> step) {
        return step instanceof UnionTransformation
                ? step.getInputs().stream().flatMap(InputOrder::sendersOf)
                : Stream.of(step);
    }

    private int parallelismOf(Transformation<?> step) {
        return step.getParallelism() > 0 ? step.getParallelism() : jobParallelism;
    }

    private IllegalArgumentException reordered(String how) {
        return declared.invalid("its events must stay in order, but the query %s", how)
                .remedy("Only select and filter them, and set 'sink.parallelism' for more writers");
    }
}
