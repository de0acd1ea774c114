package io.deltaj.flink.sink.commit;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.HistoryCut;
import io.deltaj.log.Snapshot;
import io.deltaj.log.feature.TableProperty;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Decides from a snapshot whether a committable is still to be committed. It compares the table's
 * {@code txn} version for the committable's application id with the committable's own versions. The
 * decision holds for that snapshot only, so every attempt makes it again.
 */
@Internal
public final class IdentityCheck {
    private static final Logger LOG = LoggerFactory.getLogger(IdentityCheck.class);

    private final TableRef table;
    private final boolean continues;
    private final DeltaLog log;

    /** Null unless the sink's whole input is one statement. */
    private final @Nullable SinkSpec statement;

    /** Makes the check for commits that neither create nor replace the table. */
    public IdentityCheck(TableOptions options, DeltaLog log) {
        this(options, log, null);
    }

    IdentityCheck(SinkSpec spec, DeltaLog log) {
        this(spec.options(), log, spec.mode().commitsOnceAtEnd() ? spec : null);
    }

    private IdentityCheck(TableOptions options, DeltaLog log, @Nullable SinkSpec statement) {
        this.table = options.table();
        this.continues =
                options.get(DeltaOptions.SINK_ON_STALE_STATE) == DeltaOptions.OnStaleState.CONTINUE;
        this.log = log;
        this.statement = statement;
    }

    /**
     * Returns the application id to commit under, or empty if the committable must not be
     * committed.
     *
     * @param restored whether an earlier run may have committed the committable
     */
    public Optional<String> appIdToCommit(
            Committable committable, boolean restored, Snapshot snapshot) {
        if (!snapshot.exists() || !snapshot.getMetadata().id().equals(committable.tableId())) {
            return inOtherTable(committable, restored, snapshot);
        }
        if (committable.isOnlyWatermark()) {
            return forWatermark(committable, restored, snapshot);
        }
        String appId = committable.appId();
        OptionalLong seen = snapshot.txnVersion(appId);
        if (seen.isEmpty() && restored) {
            // The txn action may have expired from the snapshot, and still be in the log.
            TxnSearch search =
                    TxnSearch.run(
                            log,
                            snapshot,
                            committable.baseVersion(),
                            txn -> txn.appId().equals(appId));
            if (!search.complete()) {
                return withoutLog(committable, snapshot, search.oldestRead());
            }
            seen = search.found();
        }
        if (seen.isEmpty() || seen.getAsLong() == committable.previous()) {
            return Optional.of(appId);
        }
        long found = seen.getAsLong();
        // A run commits in order, so a later commit of the same run proves that this one was made.
        if (found == committable.version()
                || (restored
                        && found > committable.version()
                        && TxnVersions.ofSameRun(found, committable.version()))) {
            return Optional.empty();
        }
        if (restored && continues) {
            return besideOtherRun(committable, found, snapshot);
        }
        if (TxnVersions.sequence(found) >= TxnVersions.sequence(committable.previous())) {
            throw RecoveryErrors.ahead(table, appId, committable.previous(), found);
        }
        // The table has lost commits. The aggregator cannot detect that at a restore, because the
        // missing commits might just be pending.
        DeltaException behind = RecoveryErrors.behind(table, appId, committable.previous(), found);
        if (!continues) {
            throw behind;
        }
        LOG.warn("Continuing. {}", behind.getMessage());
        return Optional.of(appId);
    }

    /**
     * A watermark without rows has an application id of its own, whose version is its time. It is
     * true only of a table that has the sink's earlier commits. If the table disagrees with the
     * sink about those, the next commit with rows reports that.
     */
    private static Optional<String> forWatermark(
            Committable committable, boolean restored, Snapshot snapshot) {
        String ownId = committable.appId() + "-watermark";
        long previous = committable.previous();
        boolean inOrder = snapshot.txnVersion(committable.appId()).orElse(previous) == previous;
        long time = Objects.requireNonNull(committable.watermark()).millis();
        boolean committed = restored && snapshot.txnVersion(ownId).orElse(Long.MIN_VALUE) >= time;
        return inOrder && !committed ? Optional.of(ownId) : Optional.empty();
    }

    /** Decides for a table that is missing, or has another id than the committable. */
    private Optional<String> inOtherTable(
            Committable committable, boolean restored, Snapshot snapshot) {
        if (statement != null && statement.createsWithCommit(committable.baseVersion())) {
            if (snapshot.exists()) {
                throw TableError.of(table, "was created by another writer while this job ran")
                        .remedy("Nothing was changed. Use another name, or replace that table");
            }
            return Optional.of(committable.appId());
        }
        if (!restored || !continues || statement != null) {
            throw RecoveryErrors.replaced(table, committable.tableId(), snapshot);
        }
        LOG.warn("Table {} was replaced; {} belongs to the old one", table, committable);
        return Optional.empty();
    }

    /** Decides when the {@code txn} action has expired and the log has been cleaned up too. */
    private Optional<String> withoutLog(
            Committable committable, Snapshot snapshot, long firstCommit) {
        if (PendingFiles.anyKnownTo(snapshot, committable)) {
            return Optional.empty();
        }
        if (HistoryCut.at(log, firstCommit).isPresent() && leavesTrace(committable, snapshot)) {
            // An erasure deletes every file that was removed before its cut. So the files of an
            // earlier commit are live at the cut, or else the check of pending files finds them
            // missing.
            return PendingFiles.anyKnownTo(log.getSnapshotForVersionAsOf(firstCommit), committable)
                    ? Optional.empty()
                    : Optional.of(committable.appId());
        }
        if (!continues) {
            throw RecoveryErrors.undecidable(table, committable);
        }
        return Optional.of(committable.appId());
    }

    /** Whether a commit of it would have left a data file, or a {@code txn} that cannot expire. */
    private static boolean leavesTrace(Committable committable, Snapshot snapshot) {
        return TableProperty.SET_TRANSACTION_RETENTION.get(snapshot.getMetadata()).isEmpty()
                || committable.flushes().stream()
                        .anyMatch(flush -> !flush.result().files().isEmpty());
    }

    /**
     * Decides when another run has taken over the identity. That run may not have written these
     * rows, so they are committed under an application id derived from the committable's version,
     * which keeps this commit exactly-once too.
     */
    private Optional<String> besideOtherRun(
            Committable committable, long found, Snapshot snapshot) {
        String ownId = committable.appId() + '-' + Long.toHexString(committable.version());
        TxnSearch search =
                TxnSearch.forVersion(
                        log,
                        snapshot,
                        committable.baseVersion(),
                        committable.appId(),
                        committable.version());
        boolean committed =
                search.complete()
                        ? search.found().isPresent()
                        : TxnVersions.sequence(found) > TxnVersions.sequence(committable.version())
                                || snapshot.txnVersion(ownId).isPresent()
                                || PendingFiles.anyKnownTo(snapshot, committable);
        return committed ? Optional.empty() : Optional.of(ownId);
    }
}
