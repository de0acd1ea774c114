package io.deltaj.flink.sink.commit;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.reject.BadRowPolicy;
import io.deltaj.flink.sink.reject.LateRejects;
import io.deltaj.flink.sink.reject.RejectsLog;
import io.deltaj.flink.sink.reject.RejectsTable;
import io.deltaj.flink.sink.reject.StagedRejects;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.SetTransaction;

import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/**
 * Commits a committable's rejected rows exactly once, under the committable's own identity.
 *
 * <p>No commit spans two tables, so one goes first. A checkpoint's rejects do: once the table has
 * the checkpoint, nothing of it is missing. The rejects of a job's only commit follow it, so that a
 * statement that fails leaves none, and {@link StagedRejects} ties them to that commit. Either way
 * a restart completes the pair.
 *
 * <p>What the writers rejected is committed whatever {@code sink.on-bad-row} says in this run.
 */
final class RejectsCommitter implements AutoCloseable {
    private final SinkSpec spec;
    private final DeltaLog table;
    private final boolean rejecting;
    private final RejectsLog rejects;
    private final LateRejects late;

    /** The current committable's files. For a job's only commit, that includes the late rows. */
    private final List<AddFile> files = new ArrayList<>();

    /** The list of {@link #files}, if this run has written one. */
    private @Nullable StagedRejects staged;

    /** Whether files were added since the last request for compaction. */
    private boolean grown;

    RejectsCommitter(SinkSpec spec, DeltaLog table, WriterResources resources) {
        this.spec = spec;
        this.table = table;
        this.rejecting = BadRowPolicy.of(spec) == BadRowPolicy.REJECT;
        this.rejects = new RejectsLog(spec, resources);
        this.late = new LateRejects(spec, rejects, resources);
    }

    LateRejects late() {
        return late;
    }

    /** Turns to a committable, and forgets the one before. */
    void begin(Committable committable) throws IOException {
        late.begin(committable);
        files.clear();
        files.addAll(Flush.rejectedIn(committable.flushes()));
        staged = null;
    }

    /** Commits a checkpoint's rejects so far. Each attempt on the table must call it first. */
    void commitBeforeTable(Committable committable, boolean restored) throws IOException {
        grown |= late.commit();
        commit(committable, restored);
        compact(false);
    }

    /**
     * Whether the rejects have a job's only commit. The table does not show that commit if all its
     * rows were bad.
     */
    boolean hasOnlyCommit(Committable committable) {
        return (rejecting || !files.isEmpty()) && isCommitted(committable);
    }

    private boolean isCommitted(Committable committable) {
        Snapshot snapshot = rejects.log().update();
        return snapshot.exists()
                && snapshot.txnVersion(committable.appId())
                        .equals(OptionalLong.of(committable.version()));
    }

    /** Returns the actions that an attempt at a job's only commit must add for its rejects. */
    List<SetTransaction> stage(Committable committable) throws IOException {
        if (files.addAll(late.flush()) || (staged == null && !files.isEmpty())) {
            deleteStaged();
            staged = StagedRejects.write(table, committable, files);
        }
        return staged == null ? List.of() : List.of(staged.pointer());
    }

    /** Commits the rejects of a job's only commit, which this run has staged. */
    void commitAfterTable(Committable committable, boolean restored) throws IOException {
        if (rejecting) {
            RejectsTable.createIfMissing(rejects.log());
        }
        commit(committable, restored);
        deleteStaged();
        compact(true);
    }

    /** Commits the rejects of a job's only commit, which another run has made. */
    void commitAfterOtherRun(Committable committable, Snapshot snapshot) throws IOException {
        staged = StagedRejects.find(table, snapshot, committable).orElse(null);
        files.clear();
        if (staged != null && !isCommitted(committable)) {
            files.addAll(staged.read());
        } else if (staged == null && committable.version() != TxnVersions.ONLY) {
            // The txn action may have expired. Files from state are the same in every run.
            files.addAll(Flush.rejectedIn(committable.flushes()));
        }
        commitAfterTable(committable, true);
    }

    private void deleteStaged() {
        if (staged != null) {
            staged.delete();
            staged = null;
        }
    }

    private void commit(Committable committable, boolean restored) throws IOException {
        if (!files.isEmpty()) {
            SetTransaction txn = SetTransaction.of(committable.appId(), committable.version());
            rejects.append(files, txn, snapshot -> isDue(snapshot, committable, restored));
            files.clear();
            grown = true;
        }
    }

    private boolean isDue(Snapshot snapshot, Committable committable, boolean restored)
            throws IOException {
        long version = committable.version();
        long seen = snapshot.txnVersion(committable.appId()).orElse(TxnVersions.NONE);
        if (seen >= version && TxnVersions.ofSameRun(seen, version)) {
            return false;
        }
        // Another run from the same state may have moved the txn version, but it has other files.
        if (restored && PendingFiles.anyKnownTo(snapshot, files)) {
            return false;
        }
        if (TxnVersions.isBeyond(seen, version) && !spec.continuesOnStaleState()) {
            throw RecoveryErrors.ahead(
                    RejectsTable.of(spec.table()),
                    committable.appId(),
                    committable.previous(),
                    seen);
        }
        // Without a txn version the table may be new, because someone deleted its folder.
        if (restored || seen == TxnVersions.NONE) {
            PendingFiles.requireFilesPresent(rejects.log(), files);
        }
        return true;
    }

    private void compact(boolean last) throws IOException {
        if (grown) {
            grown = false;
            rejects.compact(last);
        }
    }

    void awaitIdle() throws InterruptedException {
        rejects.awaitCompaction();
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(late, rejects);
    }
}
