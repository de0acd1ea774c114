package io.deltaj.log;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.conflict.ConcurrentWriteException;
import io.deltaj.log.files.CatalogUnavailableException;
import io.deltaj.log.files.LogPaths;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;

/**
 * Puts a commit at the next free version. After a lost race it checks the winning commits for
 * conflicts, and tries the version after them.
 *
 * <p>A failed put does not show that the commit failed: the store may have kept the file, or may
 * still do so. A version counts as lost only once another writer's commit has been read there.
 */
final class CommitLoop {
    private static final int MAX_ATTEMPTS = 10_000;
    private static final int PUTS_PER_VERSION = 3;
    private static final long PAUSE_MILLIS = 50;

    private final DeltaLog log;
    private final CommitEncoder encoder;
    private final ConflictChecker conflicts;
    private final boolean mayRebase;
    private int attempts;

    CommitLoop(DeltaLog log, CommitEncoder encoder, ConflictChecker conflicts, boolean mayRebase) {
        this.log = log;
        this.encoder = encoder;
        this.conflicts = conflicts;
        this.mayRebase = mayRebase;
    }

    CommitResult run(CommitBase start) {
        CommitBase base = start;
        while (true) {
            base = confirmBase(base);
            if (base.exists()) {
                // A winning commit may have handed the table over to a catalog.
                log.catalogRules().checkCommittable(base.protocol());
            }
            long version = base.version() + 1;
            Optional<VersionLog> winner = put(version, encoder.encodeAfter(base));
            if (winner.isEmpty()) {
                // A catalog never gives a version away twice.
                if (!log.commits().isCatalogManaged()
                        && !start.snapshot().wasLatestWithin(HistoryCut.MIN_GRACE)) {
                    requireInLog(version);
                }
                return new CommitResult(version, attempts);
            }
            checkMayRebase(version);
            while (winner.isPresent()) {
                conflicts.checkAndAdvance(winner.get(), base);
                winner = log.readCommit(base.version() + 1);
            }
        }
    }

    /**
     * Confirms that the base is still in this table's log, so that a put lands right after it. That
     * the next version is free does not prove this: log cleanup and deleting the table also free
     * versions.
     */
    private CommitBase confirmBase(CommitBase base) {

        boolean atSnapshot = base.version() == base.snapshot().getVersion();
        if (base.exists()
                && (atSnapshot ? base.snapshot().isIntact() : hasCommit(base.version()))) {
            return base;
        }
        Snapshot latest = log.update();
        if (base.exists()
                && (latest.getVersion() < base.version()
                        || !latest.getMetadata().id().equals(base.metadata().id()))) {
            throw new TableReplacedException(log.label(), base.snapshot().getVersion());
        }
        if (latest.getVersion() == base.version() || hasCommit(base.version() + 1)) {
            return base;
        }
        checkMayRebase(base.version() + 1);
        return conflicts.checkGap(base, latest);
    }

    /**
     * An erasure may have freed the version after its base was confirmed. A commit that was put
     * there is before the start of the log, where no reader finds it.
     */
    private void requireInLog(long version) {
        try {
            if (log.readCommit(version - 1).isPresent() || log.earliestSnapshot() <= version) {
                return;
            }
            log.storage().delete(List.of(LogPaths.commit(log.root(), version)));
            throw new IOException("the log was cut off after it meanwhile");
        } catch (IOException | RuntimeException e) {
            throw CommitInDoubtException.of(log.label(), version, encoder.txnId(), e);
        }
    }

    private void checkMayRebase(long lost) {
        if (!mayRebase) {
            throw new ConcurrentWriteException(
                    log.label(), lost, "this commit is valid only for the version it read");
        }
        if (attempts >= MAX_ATTEMPTS) {
            throw new ConcurrentWriteException(
                    log.label(), lost, "this commit has lost " + attempts + " such races");
        }
    }

    /**
     * Returns the other writer's commit that took the version, or empty if this commit succeeded.
     */
    private Optional<VersionLog> put(long version, byte[] content) {
        for (int tries = 1; ; tries++) {
            Exception failure = tryPut(version, content);
            if (failure == null) {
                return Optional.empty();
            }
            // A DeltaException from the first put means that the store refused it. Unlike an I/O
            // error, that is final, and its message has the remedy.
            DeltaException refusal =
                    tries == 1 && failure instanceof DeltaException refused ? refused : null;
            // A catalog's store has itself made sure that no request of this commit can land.
            if (refusal != null && version > 0 && log.commits().isCatalogManaged()) {
                throw refusal;
            }
            try {
                Optional<VersionLog> stored = log.readCommit(version);
                if (stored.isPresent()) {
                    return isOurs(stored.get()) ? Optional.empty() : stored;
                }
            } catch (RuntimeException unreadable) {
                unreadable.addSuppressed(failure);
                pauseOrGiveUp(version, tries, unreadable);
                continue;
            }
            if (refusal != null) {
                throw refusal;
            }
            pauseOrGiveUp(version, tries, failure);
        }
    }

    private void pauseOrGiveUp(long version, int tries, Exception failure) {
        boolean hasWaited = failure instanceof CatalogUnavailableException;
        if (tries == PUTS_PER_VERSION || hasWaited || !CommitRetry.pause(PAUSE_MILLIS * tries)) {
            throw CommitInDoubtException.of(log.label(), version, encoder.txnId(), failure);
        }
    }

    private @Nullable Exception tryPut(long version, byte[] content) {
        attempts++;
        try {
            log.commits().putIfAbsent(version, content);
            return null;
        } catch (IOException | RuntimeException e) {
            return e;
        }
    }

    private boolean isOurs(VersionLog commit) {
        return commit.getCommitInfo().map(CommitInfo::txnId).equals(Optional.of(encoder.txnId()));
    }

    private boolean hasCommit(long version) {
        try {
            return log.commits().find(version).isPresent();
        } catch (IOException | UncheckedIOException e) {
            throw TableError.cannot("commit to", log.label(), "its log cannot be read: %s", e)
                    .causedBy(e)
                    .remedy("Nothing was committed; try again");
        }
    }
}
