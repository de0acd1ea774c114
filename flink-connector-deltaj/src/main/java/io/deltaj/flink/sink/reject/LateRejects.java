package io.deltaj.flink.sink.reject;

import io.deltaj.common.BadRowException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sink.mode.LateBadRows;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;

/**
 * Rejects the rows that the table refuses only at their commit, exactly once.
 *
 * <p>Which rows those are depends on the table, and so on the attempt. Therefore they are committed
 * to the rejects before the attempt commits, and the decision stands from then on. That commit has
 * a {@code txn} of its own, whose version is the random id of a {@link LateLedger} with all such
 * rows of the committable. A sink commits in order, so it needs only its last ledger.
 *
 * <p>A job's only commit needs no ledger: its rejects follow it, as {@link StagedRejects}.
 */
@Internal
public final class LateRejects implements LateBadRows, Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(LateRejects.class);
    private static final String APP_ID_SUFFIX = "-late";

    private final RejectsLog rejects;
    private final RejectWriter writer;

    private String appId = "";
    private LateLedger ledger = new LateLedger(TxnVersions.NONE, new HashMap<>());
    private boolean loaded;
    private long rowsBefore;

    /** The id of the sink's last ledger, once it is loaded. It may be an earlier committable's. */
    private OptionalLong ledgerId = OptionalLong.empty();

    public LateRejects(SinkSpec spec, RejectsLog rejects, WriterResources resources) {
        this.rejects = rejects;
        this.writer = new RejectWriter(spec, resources);
    }

    /** Turns to a committable, and forgets the rows of the one before. */
    public void begin(Committable committable) throws IOException {
        writer.close();
        appId = committable.appId() + APP_ID_SUFFIX;
        ledger = new LateLedger(committable.version(), new HashMap<>());
        loaded = false;
        rowsBefore = writer.rows();
    }

    /** Learns which rows an earlier run rejected. They stay rejected whatever the option says. */
    public void recover() throws IOException {
        if (loaded) {
            return;
        }
        Snapshot snapshot = rejects.log().update();
        ledgerId = snapshot.exists() ? snapshot.txnVersion(appId) : OptionalLong.empty();
        if (ledgerId.isPresent()) {
            ledger =
                    LateLedger.read(rejects.log(), ledgerId.getAsLong())
                            .filter(stored -> stored.version() == ledger.version())
                            .orElse(ledger);
        }
        loaded = true;
    }

    /** Returns the {@code txn} version of the last committable for which a sink has a ledger. */
    public static long lastVersion(DeltaLog rejects, Snapshot snapshot, String sinkAppId)
            throws IOException {
        OptionalLong id = snapshot.txnVersion(sinkAppId + APP_ID_SUFFIX);
        return id.isEmpty()
                ? TxnVersions.NONE
                : LateLedger.read(rejects, id.getAsLong())
                        .map(LateLedger::version)
                        .orElse(TxnVersions.NONE);
    }

    /** Whether any row of a source was rejected. */
    public boolean anyRejected(String source) {
        return ledger.rows().containsKey(source);
    }

    @Override
    public boolean wasRejected(String source, long position) {
        DeletionVector rows = ledger.rows().get(source);
        return rows != null && rows.contains(position);
    }

    @Override
    public void refuse(
            String source, long position, RowData row, RowType type, BadRowException cause)
            throws IOException {
        recover();
        if (!wasRejected(source, position)) {
            writer.refuse(row, type, List.of(), cause);
            ledger.rows().computeIfAbsent(source, any -> new DeletionVector()).add(position);
        }
    }

    /** Returns how many rows it has rejected for this committable. */
    public long rows() {
        return writer.rows() - rowsBefore;
    }

    /** Returns the files of the rows refused since the last call, for the caller to commit. */
    public List<AddFile> flush() throws IOException {
        return writer.flush();
    }

    /**
     * Commits the rows that were refused since the last call, and returns whether there were any.
     */
    public boolean commit() throws IOException {
        List<AddFile> files = flush();
        if (files.isEmpty()) {
            return false;
        }
        long id = UUID.randomUUID().getLeastSignificantBits() & Long.MAX_VALUE;
        // In a folder without a table, the ledger would look like a foreign file.
        RejectsTable.createIfMissing(rejects.log());
        ledger.write(rejects.log(), id);
        rejects.append(files, SetTransaction.of(appId, id), snapshot -> isDue(snapshot, id));
        OptionalLong outdated = ledgerId;
        ledgerId = OptionalLong.of(id);
        if (outdated.isPresent()) {
            deleteLedger(outdated.getAsLong());
        }
        return true;
    }

    private boolean isDue(Snapshot snapshot, long id) throws IOException {
        OptionalLong seen = snapshot.txnVersion(appId);
        if (seen.isEmpty() || seen.equals(ledgerId)) {
            return true;
        }
        if (seen.getAsLong() == id) {
            return false;
        }
        // The mode has built on this run's decisions, so only a restart can adopt the other's.
        throw TableError.conflict(
                        rejects.log().root(),
                        "another run of this sink has rejected rows meanwhile")
                .as(IOException::new)
                .remedy("Restart the job, and stop any other that was started from the same state");
    }

    private void deleteLedger(long id) {
        Location file = LateLedger.location(rejects.log(), id);
        try {
            rejects.log().storage().delete(List.of(file));
        } catch (IOException e) {
            LOG.warn("Could not delete {}, which is no longer needed.", file, e);
        }
    }

    @Override
    public void close() throws IOException {
        writer.close();
    }
}
