package io.deltaj.flink.sink.commit;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.sink.committable.AggregatorState;
import io.deltaj.flink.sink.committable.CommitWatermark;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.log.DeltaLog;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Gathers the flushes of all writers of one table into one committable for each checkpoint, and
 * gives each committable the {@code txn} identity that makes its commit exactly-once.
 *
 * <p>The identity is an application id and a {@linkplain TxnVersions version}, both kept in state.
 * A checkpoint id cannot be the version, because checkpoint ids repeat after a restore.
 */
@Internal
public final class TableAggregator {
    private static final Logger LOG = LoggerFactory.getLogger(TableAggregator.class);

    private final SinkSpec spec;
    private final boolean checkpointed;
    private final List<Flush> held = new ArrayList<>();
    private final WatermarkProgress watermark;

    // AggregatorState describes these fields.
    private @Nullable String tableId;
    private String appId;
    private long last = TxnVersions.NONE;
    private long inherited = TxnVersions.NONE;
    private long baseVersion;
    private boolean statementDone;

    private long runTag = TxnVersions.newTag(TxnVersions.NONE);

    /**
     * Makes an aggregator without state.
     *
     * @param checkpointed false for a job without checkpoints, which commits once at its end
     * @param appId the application id, unless restored state brings its own
     * @param readVersion the table version that the job was built on. A statement looks for
     *     conflicts in the commits after it
     */
    public TableAggregator(SinkSpec spec, boolean checkpointed, String appId, long readVersion) {
        this.spec = spec;
        this.checkpointed = checkpointed;
        this.appId = appId;
        this.baseVersion = readVersion;
        this.watermark = new WatermarkProgress(spec.options());
    }

    /**
     * Continues from restored state. If the state is stale, this throws, or under {@code
     * sink.on-stale-state} = {@code continue} keeps the new identity.
     */
    public void restore(AggregatorState state) throws IOException {
        DeltaLog log = spec.table().open();
        Optional<DeltaException> stale =
                StaleStateCheck.run(
                        spec.table(), state, log, spec.createsWithCommit(state.baseVersion()));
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
            runTag = TxnVersions.newTag(last);
            watermark.restore(state.watermark());
        }
        if (stale.isEmpty() || !state.held().isEmpty()) {
            baseVersion = state.baseVersion();
        }
        statementDone = state.statementDone();
        // The committer treats these as new files, and does not check that they exist.
        PendingFiles.requirePresent(log, state.held());
        PendingFiles.requireFilesPresent(
                RejectsTable.of(spec.table()).open(), Flush.rejectedIn(state.held()));
        state.held().forEach(this::add);
    }

    public void add(Flush flush) {
        if (statementDone) {
            // A failover after the last checkpoint ends the input a second time. Committing that
            // empty input would overwrite the table with nothing.
            if (!flush.isEmpty()) {
                throw RecoveryErrors.statementDone(spec.table());
            }
            return;
        }
        if (tableId == null || flush.tableVersion() >= 0) {
            bindTo(flush.tableId());
        }
        held.add(flush);
    }

    private void bindTo(String id) {
        if (tableId != null && !tableId.equals(id)) {
            throw RecoveryErrors.replaced(spec.table(), tableId, spec.table().open().update());
        }
        tableId = id;
    }

    /**
     * Takes the lowest watermark of the writers. It arrives ahead of the rows that it covers, which
     * are still in open files. But every writer flushes before a barrier and before its end, and
     * only then is a committable made.
     */
    public void advance(CommitWatermark lowest) {
        watermark.advance(lowest);
    }

    /** Returns what to commit when this checkpoint completes, if anything. */
    public Optional<Committable> atBarrier(long checkpointId) {
        return commitsEachCheckpoint() ? takeCommittable(checkpointId) : Optional.empty();
    }

    /**
     * Returns the last committable, if there is one.
     *
     * @param checkpointId the first checkpoint that covers the end of the input
     */
    public Optional<Committable> atEndOfInput(long checkpointId) {
        statementDone = spec.mode().commitsOnceAtEnd();
        return takeCommittable(checkpointId);
    }

    /** Whether the input is a statement whose one committable is still to come. */
    public boolean hasOpenStatement() {
        return spec.mode().commitsOnceAtEnd() && !statementDone;
    }

    public AggregatorState state() {
        return new AggregatorState(
                tableId,
                appId,
                last,
                inherited,
                baseVersion,
                checkpointed,
                statementDone,
                held,
                watermark.recorded());
    }

    private boolean commitsEachCheckpoint() {
        return checkpointed && !spec.mode().commitsOnceAtEnd();
    }

    private Optional<Committable> takeCommittable(long checkpointId) {
        if (held.isEmpty()) {
            return commitsEachCheckpoint() && watermark.isDue()
                    ? Optional.of(takeWatermark(checkpointId))
                    : Optional.empty();
        }
        long version = checkpointed ? TxnVersions.next(last, runTag) : TxnVersions.ONLY;
        if (commitsEachCheckpoint()) {
            baseVersion = held.stream().mapToLong(Flush::tableVersion).max().orElseThrow();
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
                        held,
                        watermark.take());
        inherited = TxnVersions.inherited(inherited, last, version);
        last = version;
        held.clear();
        return Optional.of(committable);
    }

    /** It takes no {@code txn} version, so the state from before it does not become stale. */
    private Committable takeWatermark(long checkpointId) {
        if (tableId == null) {
            tableId = spec.table().open().update().requireTable().getMetadata().id();
        }
        return new Committable(
                tableId,
                appId,
                last,
                last,
                baseVersion,
                checkpointId,
                spec.mode().name(),
                List.of(),
                watermark.take());
    }
}
