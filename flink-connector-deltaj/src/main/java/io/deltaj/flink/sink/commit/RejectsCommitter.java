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
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.SetTransaction;

import org.apache.flink.util.IOUtils;

import java.io.IOException;
import java.util.List;

/**
 * Commits a committable's rejected rows exactly once, under the committable's own identity.
 *
 * <p>No commit spans two tables, so one goes first. A checkpoint's rejects do: once the table has
 * the checkpoint, nothing of it is missing. The rejects of a job's only commit follow it, so that a
 * statement that fails leaves none. Either way a restart completes the pair.
 *
 * <p>What the writers rejected is committed whatever {@code sink.on-bad-row} says in this run.
 */
final class RejectsCommitter implements AutoCloseable {
    private final boolean rejecting;
    private final RejectsLog rejects;
    private final LateRejects late;

    /** Whether files were added since the last request for compaction. */
    private boolean grown;

    RejectsCommitter(SinkSpec spec, WriterResources resources) {
        this.rejecting = BadRowPolicy.of(spec) == BadRowPolicy.REJECT;
        this.rejects = new RejectsLog(spec, resources);
        this.late = new LateRejects(spec, rejects, resources);
    }

    LateRejects late() {
        return late;
    }

    /** Commits the rows that an attempt refused. It must be called before that attempt commits. */
    void commitLate() throws IOException {
        grown |= late.commit();
    }

    /** Commits the rows that the writers rejected for a checkpoint. */
    void commitBeforeTable(Committable committable, boolean restored) throws IOException {
        commit(committable, restored);
        compact(false);
    }

    /** Commits the rows that the writers rejected for a job's only commit. */
    void commitAfterTable(Committable committable, boolean restored) throws IOException {
        if (rejecting) {
            RejectsTable.createIfMissing(rejects.log());
        }
        commit(committable, restored);
        compact(true);
    }

    private void commit(Committable committable, boolean restored) throws IOException {
        List<AddFile> files = Flush.rejectedIn(committable.flushes());
        if (!files.isEmpty()) {
            SetTransaction txn = SetTransaction.of(committable.appId(), committable.version());
            rejects.append(files, txn, snapshot -> isDue(snapshot, txn, files, restored));
            grown = true;
        }
    }

    private boolean isDue(
            Snapshot snapshot, SetTransaction txn, List<AddFile> files, boolean restored)
            throws IOException {
        long seen = snapshot.txnVersion(txn.appId()).orElse(TxnVersions.NONE);
        if (seen >= txn.version() && TxnVersions.ofSameRun(seen, txn.version())) {
            return false;
        }
        // Another run from the same state may have moved the txn version, but it has other files.
        if (restored && PendingFiles.anyKnownTo(snapshot, files)) {
            return false;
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

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(late, rejects);
    }
}
