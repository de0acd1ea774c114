package io.deltaj.testing;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.committable.CommitWatermark;
import io.deltaj.flink.sync.commit.CommitterWatch;
import io.deltaj.flink.sync.commit.SyncAggregator;
import io.deltaj.flink.sync.commit.SyncCommitter;
import io.deltaj.flink.sync.commit.SyncState;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.MessageCodec;
import io.deltaj.flink.sync.step.Step;
import io.deltaj.flink.sync.step.SyncMessage;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * Drives the aggregator and a committer of a sink of many tables as Flink would, without a job.
 * Everything passes through its stored form.
 */
public final class SyncDriver implements AutoCloseable {
    private final SyncSpec spec;
    private final boolean checkpointed;
    private final String jobAppId = UUID.randomUUID().toString();
    private final List<List<byte[]>> pending = new ArrayList<>();
    private SyncAggregator aggregator;
    private SyncCommitter committer;
    private long lastCheckpoint;
    private boolean failedOver;

    /** The aggregator's state, and the commits of each checkpoint that the committer still held. */
    public record Checkpoint(long id, byte[] aggregator, List<List<byte[]>> pending) {}

    public SyncDriver(SyncSpec spec) {
        this(spec, true);
    }

    public SyncDriver(SyncSpec spec, boolean checkpointed) {
        this.spec = spec;
        this.checkpointed = checkpointed;
        start();
    }

    private void start() {
        aggregator =
                new SyncAggregator(
                        spec, checkpointed, checkpointed ? UUID.randomUUID().toString() : jobAppId);
        committer =
                new SyncCommitter(
                        spec, WriterResources.standalone(), 4, (report, alterations) -> {});
    }

    /** Hands over what a writer has flushed. */
    public void add(List<Step> steps) throws IOException {
        byte[] sent = MessageCodec.FORMAT.serialize(new SyncMessage.Written(steps));
        aggregator.add(((SyncMessage.Written) read(sent)).steps());
    }

    public int openTables() {
        return committer.openTables();
    }

    public void advance(CommitWatermark watermark) {
        aggregator.advance(watermark);
    }

    /** Takes a checkpoint, and commits nothing yet. */
    public Checkpoint barrier() throws IOException {
        return hold(aggregator.atBarrier(++lastCheckpoint));
    }

    /** Ends the input, and takes the final checkpoint. */
    public Checkpoint lastBarrier() throws IOException {
        return hold(aggregator.atEndOfInput(++lastCheckpoint));
    }

    private Checkpoint hold(List<SyncMessage.Commits> tables) throws IOException {
        List<byte[]> stored = new ArrayList<>();
        for (SyncMessage.Commits table : tables) {
            stored.add(MessageCodec.FORMAT.serialize(table));
        }
        pending.add(stored);
        return new Checkpoint(
                lastCheckpoint,
                SyncState.FORMAT.serialize(aggregator.state()),
                List.copyOf(pending));
    }

    /** Completes the checkpoints so far, which makes their commits. */
    public void complete() throws IOException {
        commitPending(
                failedOver && !checkpointed
                        ? SyncCommitter.Origin.REPEATED
                        : SyncCommitter.Origin.NEW,
                Integer.MAX_VALUE);
    }

    /** Makes only each table's first commits of the oldest checkpoint, as before a crash. */
    public void completeOnly(int commits) throws IOException {
        pending.subList(1, pending.size()).clear();
        commitPending(SyncCommitter.Origin.NEW, commits);
    }

    /** Gives the committer the same commits again, as a batch job does if only that task fails. */
    public void resend(Checkpoint sent) throws IOException {
        pending.addAll(sent.pending());
        complete();
    }

    /** Ends the input, and makes all commits. */
    public void endInput() throws IOException {
        lastBarrier();
        complete();
    }

    /** Crashes, and starts again without state. A job without checkpoints keeps its identity. */
    public void failOver() throws IOException {
        close();
        pending.clear();
        failedOver = true;
        start();
    }

    /** Crashes, and restores a checkpoint. When it returns, new writers may start. */
    public void restore(Checkpoint checkpoint) throws IOException {
        failOver();
        lastCheckpoint = checkpoint.id();
        pending.addAll(checkpoint.pending());
        commitPending(SyncCommitter.Origin.RESTORED, Integer.MAX_VALUE);
        aggregator.restore(
                SyncState.FORMAT.deserialize(
                        SyncState.FORMAT.getVersion(), checkpoint.aggregator()),
                new CommitterWatch(() -> false, Duration.ZERO));
    }

    private void commitPending(SyncCommitter.Origin origin, int limit) throws IOException {
        while (!pending.isEmpty()) {
            List<SyncMessage.Commits> tables = new ArrayList<>();
            for (byte[] stored : pending.remove(0)) {
                SyncMessage.Commits table = (SyncMessage.Commits) read(stored);
                tables.add(
                        table.commits().size() <= limit
                                ? table
                                : new SyncMessage.Commits(
                                        table.table(),
                                        table.tableId(),
                                        table.checkpointId(),
                                        table.commits().subList(0, limit),
                                        false));
            }
            committer.commit(tables, origin);
        }
    }

    private static SyncMessage read(byte[] stored) throws IOException {
        return MessageCodec.FORMAT.deserialize(MessageCodec.FORMAT.getVersion(), stored);
    }

    @Override
    public void close() throws IOException {
        committer.close();
    }
}
