package io.deltaj.log;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.conflict.ConcurrentAppendException;
import io.deltaj.log.conflict.ConcurrentDeleteDeleteException;
import io.deltaj.log.conflict.ConcurrentDeleteReadException;
import io.deltaj.log.conflict.ConcurrentTransactionException;
import io.deltaj.log.conflict.ConcurrentWriteException;
import io.deltaj.log.conflict.MetadataChangedException;
import io.deltaj.log.conflict.ProtocolChangedException;

import java.util.Optional;

/**
 * Decides whether a transaction may still commit after another writer's commit, by Delta's
 * isolation rules.
 */
record ConflictChecker(String table, PendingActions actions, ReadSet reads) {

    /**
     * Throws if the commit after the base conflicts with the transaction. Otherwise advances the
     * base to that commit.
     */
    void checkAndAdvance(VersionLog commit, CommitBase base) {
        long version = commit.getVersion();
        if (!base.exists()) {
            throw new ProtocolChangedException(table, version);
        }
        WinningCommit winner = new WinningCommit(commit);
        if (winner.protocol != null && actions.protocol != null) {
            throw new ProtocolChangedException(table, version);
        }
        if (winner.metadata != null) {
            checkMetadata(version, winner.metadata, base);
        }
        checkApplicationsAndDomains(version, winner);
        checkAdded(version, winner, IsolationLevel.of(actions, base.metadata()));
        checkRemoved(version, winner);
        base.advance(commit, winner);
    }

    /**
     * Returns a new base for the case that concurrent commits were cleaned up before they could be
     * checked. Only a blind append is safe without that check; anything else throws.
     */
    CommitBase checkGap(CommitBase base, Snapshot latest) {
        long version = base.version() + 1;
        if (!base.exists()) {
            throw new ProtocolChangedException(table, version);
        }
        if (reads.hasFiles()
                || !actions.removes.isEmpty()
                || !actions.adds.values().stream().allMatch(AddFile::dataChange)
                || !actions.domains.isEmpty()
                || !actions.transactions.isEmpty()
                || !reads.applications().isEmpty()
                || actions.protocol != null) {
            throw new ConcurrentWriteException(
                    table, version, "has been cleaned up, so that conflicts cannot be ruled out");
        }
        checkMetadata(latest.getVersion(), latest.getMetadata(), base);
        return new CommitBase(latest);
    }

    private void checkMetadata(long version, Metadata concurrent, CommitBase base) {
        if (!concurrent.equals(base.metadata())) {
            throw new MetadataChangedException(table, version);
        }
    }

    private void checkApplicationsAndDomains(long version, WinningCommit winner) {
        for (String id : winner.applications) {
            if (reads.applications().contains(id) || actions.transactions.containsKey(id)) {
                throw new ConcurrentTransactionException(table, version, "as application " + id);
            }
        }
        for (String domain : winner.domains.keySet()) {
            if (actions.domains.containsKey(domain)) {
                throw new ConcurrentTransactionException(table, version, "the domain " + domain);
            }
        }
    }

    private void checkAdded(long version, WinningCommit winner, IsolationLevel level) {
        boolean appendsConflict =
                level == IsolationLevel.SERIALIZABLE
                        || (level == IsolationLevel.WRITE_SERIALIZABLE && !winner.blindAppend);
        for (AddFile file : winner.added) {
            String path = PendingActions.pathOf(file);
            if (winner.removedPaths.contains(path) && actions.touches(path)) {
                // A new deletion vector for the file, which checkRemoved reports.
                continue;
            }
            // Overwriting the winner's entry for a file could undo its deletion vector or row ids.
            if (actions.touches(path)
                    || (appendsConflict && file.dataChange() && reads.wouldInclude(file))) {
                throw new ConcurrentAppendException(table, version, path);
            }
        }
    }

    private void checkRemoved(long version, WinningCommit winner) {
        Optional<String> read = reads.findRead(winner.removedPaths);
        if (read.isPresent()) {
            throw new ConcurrentDeleteReadException(table, version, read.get());
        }
        for (String path : winner.removedPaths) {
            if (actions.touches(path)) {
                throw new ConcurrentDeleteDeleteException(table, version, path);
            }
        }
    }
}
