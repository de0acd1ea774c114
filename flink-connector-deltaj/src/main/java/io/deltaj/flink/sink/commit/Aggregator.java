package io.deltaj.flink.sink.commit;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.sink.committable.AggregatorState;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.committable.SinkSerializers;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.log.DeltaLog;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableSummary;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.api.operators.AbstractUdfStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.util.SimpleVersionedListState;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;

/**
 * Gathers the flushes of all writers into one committable for each checkpoint, and owns the
 * identity that makes its commit exactly-once.
 *
 * <p>Checkpoint ids repeat after a restore, and job ids change or can be fixed, so neither serves.
 * The identity is a random id in this operator's state. Without checkpoints there is no state to
 * keep it in, and one commit: its id is made of what a failover leaves the same.
 */
@Internal
public final class Aggregator
        extends AbstractUdfStreamOperator<CommittableMessage<Committable>, DrainGuard>
        implements OneInputStreamOperator<
                CommittableMessage<Flush>, CommittableMessage<Committable>> {
    private static final long serialVersionUID = 1L;

    private final SinkSpec spec;
    private final boolean checkpointed;
    private final String nonce = UUID.randomUUID().toString();
    private final ArrayList<Flush> gathered = new ArrayList<>();

    private transient @Nullable ListState<AggregatorState> store;
    private @Nullable String tableId;
    private String appId = "";
    private long last = TxnVersions.NONE;
    private long inherited = TxnVersions.NONE;
    private long baseVersion;
    private boolean statementDone;

    private long runTag;
    private long lastBarrier;
    private boolean finished;
    private boolean mayBeDrained;

    /**
     * Makes the operator for one job graph.
     *
     * @param readVersion the version that the job was built on, which a statement's conflicts are
     *     counted from
     */
    public Aggregator(SinkSpec spec, boolean checkpointed, long readVersion) {
        super(DrainGuard.of(spec, checkpointed));
        this.spec = spec;
        this.checkpointed = checkpointed;
        this.baseVersion = readVersion;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        super.initializeState(context);
        store =
                new SimpleVersionedListState<>(
                        context.getOperatorStateStore()
                                .getListState(
                                        new ListStateDescriptor<>(
                                                "deltaj-aggregator",
                                                BytePrimitiveArraySerializer.INSTANCE)),
                        SinkSerializers.AGGREGATOR);
        appId =
                checkpointed
                        ? UUID.randomUUID().toString()
                        : getRuntimeContext().getJobInfo().getJobId() + "-" + nonce;
        for (AggregatorState restored : store.get()) {
            restore(restored);
        }
        runTag = TxnVersions.newTag(last);
        lastBarrier = context.getRestoredCheckpointId().orElse(0);
    }

    private void restore(AggregatorState state) throws IOException {
        DeltaLog log = spec.openLog();
        Optional<DeltaException> stale = StaleStateCheck.run(spec, state, log);
        if (stale.isPresent()) {
            if (!spec.continuesOnStaleState()) {
                throw stale.get();
            }
            LOG.warn("Continuing under the new identity {}. {}", appId, stale.get().getMessage());
        } else if (checkpointed) {
            tableId = state.tableId();
            appId = state.appId();
            last = state.last();
            inherited = state.inherited();
        }
        if (stale.isEmpty() || !state.held().isEmpty()) {
            baseVersion = state.baseVersion();
        }
        statementDone = state.statementDone();
        // The committer takes these for new files, and does not look for them.
        PendingFiles.requirePresent(log, state.held());
        state.held().forEach(this::gather);
    }

    /** Ignores the writers' labels, which lag behind after an aborted checkpoint or their end. */
    @Override
    public void processElement(StreamRecord<CommittableMessage<Flush>> element) {
        if (element.getValue() instanceof CommittableWithLineage<Flush> message) {
            gather(message.getCommittable());
        }
    }

    private void gather(Flush flush) {
        if (statementDone) {
            // A failover after the last checkpoint ends the input a second time. Committing that
            // empty input would overwrite the table with nothing.
            if (!flush.result().isEmpty()) {
                throw RecoveryErrors.statementDone(spec.table());
            }
            return;
        }
        if (tableId == null) {
            tableId = flush.tableId();
        } else if (!tableId.equals(flush.tableId()) && flush.tableVersion() >= 0) {
            throw RecoveryErrors.replaced(spec.table(), tableId, spec.openLog().update());
        }
        gathered.add(flush);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
        lastBarrier = checkpointId;
        if (!finished && checkpointed && !spec.mode().commitsOnceAtEnd()) {
            emit(checkpointId);
        }
    }

    /** Any checkpoint after the last barrier covers the end of the input. */
    @Override
    public void finish() {
        finished = true;
        mayBeDrained = spec.mode().commitsOnceAtEnd() && !statementDone;
        emit(lastBarrier + 1);
        statementDone = spec.mode().commitsOnceAtEnd();
    }

    @Override
    public OperatorSnapshotFutures snapshotState(
            long checkpointId,
            long timestamp,
            CheckpointOptions barrier,
            CheckpointStreamFactory streams)
            throws Exception {
        if (mayBeDrained) {
            userFunction.confirmEndOfInput(barrier);
            mayBeDrained = false;
        }
        return super.snapshotState(checkpointId, timestamp, barrier, streams);
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        super.snapshotState(context);
        AggregatorState state =
                new AggregatorState(
                        tableId,
                        appId,
                        last,
                        inherited,
                        baseVersion,
                        checkpointed,
                        statementDone,
                        gathered);
        Objects.requireNonNull(store).update(List.of(state));
    }

    private void emit(long checkpointId) {
        if (gathered.isEmpty()) {
            return;
        }
        long version = checkpointed ? TxnVersions.next(last, runTag) : TxnVersions.ONLY;
        if (!spec.mode().commitsOnceAtEnd() && checkpointed) {
            baseVersion = gathered.stream().mapToLong(Flush::tableVersion).max().orElseThrow();
        }
        Committable committable =
                new Committable(
                        Objects.requireNonNull(tableId),
                        appId,
                        last,
                        version,
                        baseVersion,
                        checkpointId,
                        spec.mode().name(),
                        gathered);
        if (!TxnVersions.ofSameRun(last, version)) {
            inherited = last;
        }
        last = version;
        gathered.clear();
        output.collect(new StreamRecord<>(new CommittableSummary<>(0, 1, checkpointId, 1, 0)));
        output.collect(
                new StreamRecord<>(new CommittableWithLineage<>(committable, checkpointId, 0)));
    }
}
