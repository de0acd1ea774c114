package io.deltaj.flink.sync.cdc;

import io.deltaj.flink.sync.CommitStages;
import io.deltaj.flink.sync.SyncSinkWriter;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.SyncMessage;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.TwoPhaseCommittingSink;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.cdc.common.event.Event;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.jspecify.annotations.Nullable;

import java.io.IOException;

/**
 * Builds the stages through the interfaces that Flink CDC looks for. It gives a committer only to
 * its own {@link TwoPhaseCommittingSink}.
 */
final class PipelineSink
        implements TwoPhaseCommittingSink<Event, SyncMessage>,
                SupportsPreWriteTopology<Event>,
                SupportsPreCommitTopology<SyncMessage, SyncMessage> {
    private static final long serialVersionUID = 1L;

    private final SyncSpec spec;

    /** Set while Flink CDC builds the job graph, before the sink is serialized. */
    private @Nullable Boolean checkpointed;

    PipelineSink(SyncSpec spec) {
        this.spec = spec;
    }

    @Override
    public DataStream<Event> addPreWriteTopology(DataStream<Event> events) {
        if (isBatch(events)) {
            return events;
        }
        SingleOutputStreamOperator<Event> guarded =
                events.map(new ChangeGuard(), events.getType()).name("Change guard");
        SingleOutputStreamOperator<Event> vetoing =
                guarded.transform("Checkpoint veto", events.getType(), new CheckpointVeto.Maker());
        String uid = events.getTransformation().getUid();
        if (uid != null) {
            guarded.uid(uid + ": change guard");
            vetoing.uid(uid + ": checkpoint veto");
        }
        return vetoing;
    }

    @Override
    public SinkWriter<Event> createWriter(WriterInitContext context) throws IOException {
        if (checkpointed == null) {
            throw PipelineError.of("the job lacks its aggregator, and would commit nothing")
                    .remedy(
                            "Build the job with Flink CDC's composer, or pass the writer's output through the sink's addPreCommitTopology");
        }
        return new PipelineWriter(
                spec, context.getTaskInfo(), new SyncSinkWriter(spec, checkpointed, context));
    }

    @Override
    public DataStream<CommittableMessage<SyncMessage>> addPreCommitTopology(
            DataStream<CommittableMessage<SyncMessage>> written) {
        checkpointed = CommitStages.checkJob(spec, written);
        // Flink CDC tells its committer that there are checkpoints, so it would wait for one even
        // at the end of input.
        if (!checkpointed && !isBatch(written)) {
            throw PipelineError.of("it commits at checkpoints, and this pipeline takes none")
                    .remedy(
                            "Set 'execution.checkpointing.interval', or 'execution.runtime-mode: BATCH' under 'pipeline'");
        }
        return CommitStages.aggregate(spec, checkpointed, written);
    }

    private static boolean isBatch(DataStream<?> stream) {
        return stream.getExecutionEnvironment()
                        .getConfiguration()
                        .get(ExecutionOptions.RUNTIME_MODE)
                == RuntimeExecutionMode.BATCH;
    }

    @Override
    public Committer<SyncMessage> createCommitter(CommitterInitContext context) throws IOException {
        return CommitStages.createCommitter(spec, context);
    }

    @Override
    public Committer<SyncMessage> createCommitter() {
        throw new UnsupportedOperationException("Flink 2 gives a committer its context.");
    }

    @Override
    public SimpleVersionedSerializer<SyncMessage> getWriteResultSerializer() {
        return CommitStages.serializer();
    }

    @Override
    public SimpleVersionedSerializer<SyncMessage> getCommittableSerializer() {
        return CommitStages.serializer();
    }
}
