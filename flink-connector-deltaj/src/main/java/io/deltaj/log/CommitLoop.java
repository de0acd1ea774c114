package io.deltaj.log;

import io.deltaj.common.DeltaException;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.conflict.ConcurrentWriteException;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;

/**
 * Puts an entry at the next free version. A failed put proves nothing, since the store may have
 * kept the file or may yet: a version is given up only once another writer's entry was read there.
 */
final class CommitLoop {
    private static final int MAX_ATTEMPTS = 10_000;
    private static final int PUTS_PER_VERSION = 3;
    private static final long PAUSE_MILLIS = 50;

    private final DeltaLog log;
    private final LogEntry entry;
    private final ConflictChecker conflicts;
    private final boolean mayRebase;
    private int attempts;

    CommitLoop(DeltaLog log, LogEntry entry, ConflictChecker conflicts, boolean mayRebase) {
        this.log = log;
        this.entry = entry;
        this.conflicts = conflicts;
        this.mayRebase = mayRebase;
    }

    CommitResult run(CommitBase start) {
        CommitBase base = start;
        while (true) {
            base = confirm(base);
            long version = base.version() + 1;
            Optional<VersionLog> winner = put(version, entry.after(base));
            if (winner.isEmpty()) {
                log.afterCommit(version);
                return new CommitResult(version, attempts);
            }
            checkMayMoveOn(version);
            while (winner.isPresent()) {
                conflicts.passOver(winner.get(), base);
                winner = log.readCommit(base.version() + 1);
            }
        }
    }

    /**
     * Makes sure that the next version follows the base in this table's log. A free name alone does
     * not show that: cleanup frees old names, and so does deleting the table.
     */
    private CommitBase confirm(CommitBase base) {

        boolean atSnapshot = base.version() == base.snapshot().getVersion();
        if (base.exists() && (atSnapshot ? base.snapshot().isIntact() : has(base.version()))) {
            return base;
        }
        Snapshot latest = log.update();
        if (base.exists()
                && (latest.getVersion() < base.version()
                        || !latest.getMetadata().id().equals(base.metadata().id()))) {
            throw new TableReplacedException(log.getPath(), base.snapshot().getVersion());
        }
        if (latest.getVersion() == base.version() || has(base.version() + 1)) {
            return base;
        }
        checkMayMoveOn(base.version() + 1);
        return conflicts.passOverGap(base, latest);
    }

    private void checkMayMoveOn(long lost) {
        if (!mayRebase) {
            throw new ConcurrentWriteException(
                    log.getPath(), lost, "this commit is right only for the version it read");
        }
        if (attempts >= MAX_ATTEMPTS) {
            throw new ConcurrentWriteException(
                    log.getPath(), lost, "this commit has lost " + attempts + " such races");
        }
    }

    /** Returns the commit that took the version, or nothing if this entry did. */
    private Optional<VersionLog> put(long version, byte[] content) {
        for (int tries = 1; ; tries++) {
            Exception failure = tryPut(version, content);
            if (failure == null) {
                return Optional.empty();
            }
            try {
                Optional<VersionLog> stored = log.readCommit(version);
                if (stored.isPresent()) {
                    return isOurs(stored.get()) ? Optional.empty() : stored;
                }
            } catch (RuntimeException unreadable) {
                unreadable.addSuppressed(failure);
                failure = unreadable;
                if (tries < PUTS_PER_VERSION && pause(tries)) {
                    continue;
                }
                throw new CommitInDoubtException(log.getPath(), version, entry.txnId(), failure);
            }
            // A store's own refusal, unlike an I/O error, is final and says what to do.
            if (tries == 1 && failure instanceof DeltaException refusal) {
                throw refusal;
            }
            if (tries == PUTS_PER_VERSION || !pause(tries)) {
                throw new CommitInDoubtException(log.getPath(), version, entry.txnId(), failure);
            }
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
        return commit.getCommitInfo().map(CommitInfo::txnId).equals(Optional.of(entry.txnId()));
    }

    private boolean has(long version) {
        try {
            return log.commits().find(version).isPresent();
        } catch (IOException | UncheckedIOException e) {
            throw new DeltaException(
                    "Cannot look at the log of table %s: %s. Nothing was committed; try again."
                            .formatted(log.getPath(), e),
                    e);
        }
    }

    /** Returns false if the thread was asked to stop. */
    private static boolean pause(int tries) {
        try {
            Thread.sleep(PAUSE_MILLIS * tries);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
