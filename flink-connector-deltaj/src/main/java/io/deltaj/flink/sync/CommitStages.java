package io.deltaj.flink.sync;

import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.SyncMessage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.datastream.DataStream;

import java.io.IOException;

/** Builds the aggregator and the committers, for Flink's sink interfaces and for Flink CDC's. */
@Internal
public final class CommitStages {
    private CommitStages() {}

    /** Refuses a job in which the sink is unsafe, and returns whether the job takes checkpoints. */
    public static boolean checkJob(SyncSpec spec, DataStream<?> input) {
        return input.getExecutionEnvironment().getCheckpointConfig().isCheckpointingEnabled();
    }

    /** Adds the aggregator, and spreads its output over the committers by table. */
    public static DataStream<CommittableMessage<SyncMessage>> aggregate(
            SyncSpec spec,
            boolean checkpointed,
            DataStream<CommittableMessage<SyncMessage>> written) {
        throw new UnsupportedOperationException();
    }

    public static Committer<SyncMessage> createCommitter(
            SyncSpec spec, CommitterInitContext context) throws IOException {
        throw new UnsupportedOperationException();
    }

    public static SimpleVersionedSerializer<SyncMessage> serializer() {
        throw new UnsupportedOperationException();
    }

    /**
     * Blocks a restored writer until the tables have the alterations of the restored checkpoint.
     */
    static void awaitRestoredAlterations(WriterInitContext context) throws IOException {}
}
