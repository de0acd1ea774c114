package io.deltaj.flink.sync;

import io.deltaj.flink.sink.committable.CommitWatermark;
import io.deltaj.flink.sync.commit.CommitterWatch;
import io.deltaj.flink.sync.commit.SyncAggregator;
import io.deltaj.flink.sync.commit.SyncState;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.spec.TargetNames;
import io.deltaj.flink.sync.step.SyncMessage;

import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableSummary;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.util.SimpleVersionedListState;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * The second stage: connects a {@link SyncAggregator} to Flink's barriers and operator state.
 *
 * <p>It does not know how many committers there are. So it sends each table's commits in one of a
 * fixed number of lanes, which Flink's committer takes for as many upstream subtasks.
 */
final class SyncAggregatorOperator extends AbstractStreamOperator<CommittableMessage<SyncMessage>>
        implements OneInputStreamOperator<
                CommittableMessage<SyncMessage>, CommittableMessage<SyncMessage>> {
    private static final long serialVersionUID = 1L;

    /** It divides evenly among most small numbers of committers. */
    private static final int LANES = 240;

    /** How long all committers must have been done before a commit counts as missing. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final SyncSpec spec;
    private final boolean checkpointed;

    /** Null if the input's watermarks are not about event time. */
    private final CommitWatermark.@Nullable Scale scale;

    /** Chosen when the job graph is built, so a failover does not change it. */
    private final String nonce = UUID.randomUUID().toString();

    private transient @Nullable ListState<SyncState> state;
    private transient @Nullable SyncAggregator tables;
    private long lastBarrier;
    private boolean finished;
    private boolean gateOpen;
    private boolean stateCurrent;

    SyncAggregatorOperator(
            SyncSpec spec, boolean checkpointed, CommitWatermark.@Nullable Scale scale) {
        this.scale = scale;
        this.spec = spec;
        this.checkpointed = checkpointed;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        super.initializeState(context);
        ListStateDescriptor<byte[]> descriptor =
                new ListStateDescriptor<>(
                        "deltaj-sync-aggregator", BytePrimitiveArraySerializer.INSTANCE);
        state =
                new SimpleVersionedListState<>(
                        context.getOperatorStateStore().getListState(descriptor), SyncState.FORMAT);
        // Without checkpoints, the id is made of two values that survive a failover.
        String appId =
                checkpointed
                        ? UUID.randomUUID().toString()
                        : getRuntimeContext().getJobInfo().getJobId() + "-" + nonce;
        tables = new SyncAggregator(spec, checkpointed, appId);
        for (SyncState restored : state.get()) {
            gate().forgetCommitters();
            tables.restore(restored, new CommitterWatch(gate()::isAnyCommitterBusy, PATIENCE));
        }
        lastBarrier = context.getRestoredCheckpointId().orElse(0);
        setGate(true);
    }

    /**
     * Ignores the checkpoint ids on the writers' messages, which lag after an aborted checkpoint.
     */
    @Override
    public void processElement(StreamRecord<CommittableMessage<SyncMessage>> element) {
        if (element.getValue() instanceof CommittableWithLineage<SyncMessage> message) {
            tables().add(((SyncMessage.Written) message.getCommittable()).steps());
        }
    }

    @Override
    public void processWatermark(Watermark mark) throws Exception {
        CommitWatermark time =
                scale == null ? null : CommitWatermark.of(mark.getTimestamp(), scale);
        if (time != null) {
            tables().advance(time);
        }
        super.processWatermark(mark);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws IOException {
        lastBarrier = checkpointId;
        if (!finished) {
            emit(tables().atBarrier(checkpointId), checkpointId);
        }
    }

    @Override
    public void finish() throws IOException {
        finished = true;
        // Any checkpoint after the last barrier covers the end of the input.
        emit(tables().atEndOfInput(lastBarrier + 1), lastBarrier + 1);
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        super.snapshotState(context);
        if (!stateCurrent) {
            Objects.requireNonNull(state).update(List.of(tables().state()));
            stateCurrent = true;
        }
    }

    private void emit(List<SyncMessage.Commits> all, long checkpointId) {
        stateCurrent &= all.isEmpty();
        if (gateOpen && !all.isEmpty()) {
            setGate(false);
        }
        all.stream()
                .collect(Collectors.groupingBy(table -> TargetNames.hashOf(table.table()) % LANES))
                .forEach(
                        (lane, inLane) -> {
                            output.collect(
                                    new StreamRecord<>(
                                            new CommittableSummary<>(
                                                    lane, LANES, checkpointId, inLane.size(), 0)));
                            for (SyncMessage table : inLane) {
                                output.collect(
                                        new StreamRecord<>(
                                                new CommittableWithLineage<>(
                                                        table, checkpointId, lane)));
                            }
                        });
    }

    private void setGate(boolean open) {
        gate().setOpen(open);
        gateOpen = open;
    }

    private RestoreGate gate() {
        return new RestoreGate(spec, getRuntimeContext());
    }

    private SyncAggregator tables() {
        return Objects.requireNonNull(tables);
    }
}
