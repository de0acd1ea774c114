package io.deltaj.flink.sink.commit;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.TxnVersions;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.Optional;
import java.util.OptionalLong;

/**
 * Decides from a snapshot whether a committable is still to be committed. The decision holds for
 * that snapshot only, so it is taken again on every attempt.
 */
final class IdentityCheck {
    private static final Logger LOG = LoggerFactory.getLogger(IdentityCheck.class);

    private final SinkSpec spec;
    private final DeltaLog log;

    IdentityCheck(SinkSpec spec, DeltaLog log) {
        this.spec = spec;
        this.log = log;
    }

    /**
     * Returns the application id to commit under, or nothing if no commit is due.
     *
     * @param restored whether an earlier run may have committed it
     */
    Optional<String> appIdToCommit(Committable committable, boolean restored, Snapshot snapshot) {
        if (!snapshot.exists() || !snapshot.getMetadata().id().equals(committable.tableId())) {
            return inOtherTable(committable, restored, snapshot);
        }
        String appId = committable.appId();
        OptionalLong seen = snapshot.txnVersion(appId);
        if (seen.isEmpty() && restored) {
            TxnSearch search =
                    TxnSearch.run(
                            log,
                            snapshot,
                            committable.baseVersion(),
                            txn -> txn.appId().equals(appId));
            if (!search.complete()) {
                return withoutLog(committable, snapshot);
            }
            seen = search.found();
        }
        if (seen.isEmpty() || seen.getAsLong() == committable.previous()) {
            return Optional.of(appId);
        }
        long found = seen.getAsLong();
        // One run commits in order, so any later commit of it proves this one.
        if (found == committable.version()
                || (restored
                        && found > committable.version()
                        && TxnVersions.ofSameRun(found, committable.version()))) {
            return Optional.empty();
        }
        if (restored && spec.continuesOnStaleState()) {
            return besideOtherRun(committable, found, snapshot);
        }
        if (TxnVersions.sequence(found) >= TxnVersions.sequence(committable.previous())) {
            throw RecoveryErrors.ahead(spec.table(), appId, committable.previous(), found);
        }
        // The aggregator cannot see this at a restore: to it, the missing commits may be pending.
        DeltaException behind =
                RecoveryErrors.behind(spec.table(), appId, committable.previous(), found);
        if (!spec.continuesOnStaleState()) {
            throw behind;
        }
        LOG.warn("Continuing. {}", behind.getMessage());
        return Optional.of(appId);
    }

    private Optional<String> inOtherTable(
            Committable committable, boolean restored, Snapshot snapshot) {
        if (spec.createsWithCommit(committable.baseVersion())) {
            if (snapshot.exists()) {
                throw new DeltaException(
                        "Table %s was created by another writer while this job ran. Nothing was changed. Use another name, or replace that table."
                                .formatted(spec.table()));
            }
            return Optional.of(committable.appId());
        }
        if (!restored || !spec.continuesOnStaleState() || spec.mode().commitsOnceAtEnd()) {
            throw RecoveryErrors.replaced(spec.table(), committable.tableId(), snapshot);
        }
        LOG.warn("Table {} was replaced; {} belongs to the old one", spec.table(), committable);
        return Optional.empty();
    }

    private Optional<String> withoutLog(Committable committable, Snapshot snapshot) {
        if (PendingFiles.anyKnownTo(snapshot, committable)) {
            return Optional.empty();
        }
        if (!spec.continuesOnStaleState()) {
            throw RecoveryErrors.undecidable(spec.table(), committable);
        }
        return Optional.of(committable.appId());
    }

    /**
     * Another run has the identity, and need not have written these rows. They are committed under
     * an id derived from their version, so that doing so is exactly-once too.
     */
    private Optional<String> besideOtherRun(
            Committable committable, long found, Snapshot snapshot) {
        String ownId = committable.appId() + '-' + Long.toHexString(committable.version());
        TxnSearch search =
                TxnSearch.run(
                        log,
                        snapshot,
                        committable.baseVersion(),
                        txn ->
                                txn.version() == committable.version()
                                        && txn.appId().startsWith(committable.appId()));
        boolean committed =
                search.complete()
                        ? search.found().isPresent()
                        : TxnVersions.sequence(found) > TxnVersions.sequence(committable.version())
                                || snapshot.txnVersion(ownId).isPresent()
                                || PendingFiles.anyKnownTo(snapshot, committable);
        return committed ? Optional.empty() : Optional.of(ownId);
    }
}
