package io.deltaj.flink.source.plan;

import io.deltaj.common.TableError;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.files.ListedVersions;

import java.util.Optional;

/**
 * Asks the log for one version after another, with a number of calls that does not depend on its
 * length, and tells a log that has nothing new from one with a gap or of another table.
 */
final class LogTail {
    private static final int MISSES_PER_LISTING = 20;

    private final SourceQuery query;
    private final DeltaLog log;
    private long latest;
    private long misses;
    // A commit file that is known to be our table's. Recreating the table deletes or replaces it.
    private long anchorVersion;
    private Optional<VersionLog> anchor;

    /** Anchors at the last version that the read has begun, which may be -1. */
    LogTail(SourceQuery query, DeltaLog log, long begun) {
        this.query = query;
        this.log = log;
        this.latest = query.range().latestVersion();
        this.anchorVersion = begun;
        this.anchor = log.readCommit(begun);
        requireSameTable(log, begun);
    }

    /** Returns the newest version that is known to have been committed. */
    long latest() {
        return latest;
    }

    /** Returns a commit. If it is absent and {@link #latest} has reached it, it is lost. */
    Optional<VersionLog> read(long version) {
        Optional<VersionLog> commit = log.readCommit(version);
        if (commit.isEmpty() && version > latest && misses++ % MISSES_PER_LISTING == 0) {
            listFrom(version);
            // It may have been committed just now, and others after it.
            commit = version <= latest ? log.readCommit(version) : commit;
        }
        if (commit.isPresent()) {
            latest = Math.max(latest, version);
        }
        return commit;
    }

    /** Returns the first version from this one on that has a commit, or else the next to come. */
    long listFrom(long version) {
        ListedVersions listed = log.versionsFrom(version);
        latest = Math.max(latest, listed.latest());
        return Math.min(listed.firstCommit(), latest + 1);
    }

    /** Checks that all commits read so far were our table's. Call it before they are used. */
    void confirm(long begun) {
        boolean moved = begun != anchorVersion;
        // The new anchor is taken first, so that the old one vouches for it too.
        Optional<VersionLog> next = moved ? log.readCommit(begun) : Optional.empty();
        Optional<VersionLog> old = log.readCommit(anchorVersion);
        boolean intact =
                old.isPresent()
                        ? anchor.filter(old.get()::isSameFile).isPresent()
                        : anchor.isEmpty() && !moved;
        if (!intact) {
            requireSameTable(query.table().open(), begun);
        }
        anchorVersion = begun;
        anchor = moved ? next : old;
    }

    /** Finds the newest commit without reading any, by doubling and then halving the step. */
    long probe() {
        long step = 1;
        while (log.readCommit(latest + step).isPresent()) {
            latest += step;
            step *= 2;
        }
        for (step /= 2; step > 0; step /= 2) {
            latest += log.readCommit(latest + step).isPresent() ? step : 0;
        }
        return latest;
    }

    private void requireSameTable(DeltaLog fresh, long begun) {
        Snapshot now = fresh.update();
        String id = now.exists() ? now.getMetadata().id() : null;
        if (!query.tableId().equals(id)) {
            throw ReadStoppedException.tableReplaced(query.table(), query.tableId(), id);
        }
        if (now.getVersion() < begun) {
            throw TableError.in(
                            query.table(),
                            "the log ends at version %s, but this job has read version %s",
                            now.getVersion(),
                            begun)
                    .as(ReadStoppedException::new)
                    .remedy("Commits were deleted: restore them, or start the job without state");
        }
        latest = Math.max(latest, now.getVersion());
    }
}
