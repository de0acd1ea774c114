package io.deltaj.flink.sync;

import io.deltaj.common.TableError;
import io.deltaj.flink.sink.AggregatorStage;
import io.deltaj.flink.sink.JobSettings;
import io.deltaj.flink.sink.WatermarkOrigin;
import io.deltaj.flink.sink.committable.CommitWatermark;
import io.deltaj.flink.sink.mode.Shuffle;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.MessageCodec;
import io.deltaj.flink.sync.step.SyncMessage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessageTypeInfo;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.SinkTransformation;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;

import java.io.IOException;

/** Builds the aggregator and the committers, for Flink's sink interfaces and for Flink CDC's. */
@Internal
public final class CommitStages {
    private CommitStages() {}

    /** Refuses a job in which the sink is unsafe, and returns whether the job takes checkpoints. */
    public static boolean checkJob(SyncSpec spec, DataStream<?> input) {
        return JobSettings.check(spec.sharedOptions(), false, input);
    }

    /** Two streams would give a table two writers, and would share one {@link RestoreGate}. */
    static void requireOneInput(Sink<?> sink, DataStream<?> input) {
        long uses =
                input.getExecutionEnvironment().getTransformations().stream()
                        .filter(
                                step ->
                                        step instanceof SinkTransformation<?, ?> end
                                                && end.getSink().equals(sink))
                        .count();
        if (uses > 1) {
            throw TableError.about(
                            "The sink of many tables", "one sink object was given %s streams", uses)
                    .as(IllegalArgumentException::new)
                    .remedy("Give it their union, or build a sink for each stream");
        }
    }

    /** Adds the aggregator, and spreads its output over the committers by table. */
    public static DataStream<CommittableMessage<SyncMessage>> aggregate(
            SyncSpec spec,
            boolean checkpointed,
            DataStream<CommittableMessage<SyncMessage>> written) {
        Transformation<?> writers = written.getTransformation();
        boolean planned =
                writers.getTransitivePredecessors().stream()
                        .anyMatch(step -> step.getOutputType() instanceof InternalTypeInfo);
        CommitWatermark.Scale scale = WatermarkOrigin.scaleOf(writers, planned);
        return Shuffle.byCode(
                AggregatorStage.add(
                        written,
                        spec.sharedOptions(),
                        CommittableMessageTypeInfo.of(CommitStages::serializer),
                        new SyncAggregatorOperator(spec, checkpointed, scale)),
                CommittableMessage::getSubtaskId);
    }

    public static Committer<SyncMessage> createCommitter(
            SyncSpec spec, CommitterInitContext context) throws IOException {
        return new SyncSinkCommitter(spec, context);
    }

    public static SimpleVersionedSerializer<SyncMessage> serializer() {
        return MessageCodec.FORMAT;
    }

    /**
     * Blocks a starting writer until the tables have the commits of the restored checkpoint. In a
     * batch job there is none, and the aggregator starts only after the writers.
     */
    static void awaitRestoredCommits(SyncSpec spec, boolean checkpointed, WriterInitContext context)
            throws IOException {
        if (checkpointed || context.getRestoredCheckpointId().isPresent()) {
            RestoreGate.of(spec, context).awaitOpen();
        }
    }
}
