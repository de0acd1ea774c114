package io.deltaj.flink.source.plan;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.TableError;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.files.LogPaths;
import io.deltaj.storage.FileStatus;

import java.io.IOException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Asks the log for one version after another, with a number of calls that does not depend on its
 * length, and tells a log that has nothing new from one with a gap or of another table.
 */
final class LogTail {
    private static final int MISSES_PER_LISTING = 20;
    private static final Pattern VERSIONED =
            Pattern.compile("(00[0-9]{18})\\.(json|crc|checkpoint\\.(?:.*\\.)?(?:parquet|json))");

    private final SourceQuery query;
    private final DeltaLog log;
    private long latest;
    private long misses;
    // A commit file that is known to be our table's. Recreating the table deletes or replaces it.
    private long anchorVersion;
    private Optional<FileStatus> anchor;

    /** Anchors at the last version that the read has begun, which may be -1. */
    LogTail(SourceQuery query, DeltaLog log, long begun) throws IOException {
        this.query = query;
        this.log = log;
        this.latest = query.range().latestVersion();
        this.anchorVersion = begun;
        this.anchor = status(begun);
        requireSameTable(log, begun);
    }

    /** Returns the newest version that is known to have been committed. */
    long latest() {
        return latest;
    }

    /** Returns a commit. If it is absent and {@link #latest} has reached it, it is lost. */
    Optional<VersionLog> read(long version) throws IOException {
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
    long listFrom(long version) throws IOException {
        long firstCommit = Long.MAX_VALUE;
        try (CloseableIterator<FileStatus> files =
                log.storage().list(LogPaths.directory(log.root()), LogPaths.prefix(version))) {
            while (files.hasNext()) {
                FileStatus file = files.next();
                Matcher name = VERSIONED.matcher(file.name());
                if (!file.isDirectory() && name.matches()) {
                    long found = Long.parseLong(name.group(1));
                    latest = Math.max(latest, found);
                    if (name.group(2).equals("json")) {
                        firstCommit = Math.min(firstCommit, found);
                    }
                }
            }
        }
        return Math.min(firstCommit, latest + 1);
    }

    /** Checks that all commits read so far were our table's. Call it before they are used. */
    void confirm(long begun) throws IOException {
        boolean moved = begun != anchorVersion;
        // The new anchor is taken first, so that the old one vouches for it too.
        Optional<FileStatus> next = moved ? status(begun) : Optional.empty();
        Optional<FileStatus> old = status(anchorVersion);
        if (!old.equals(anchor) || (moved && old.isEmpty())) {
            requireSameTable(query.table().open(), begun);
        }
        anchorVersion = begun;
        anchor = moved ? next : old;
    }

    /** Finds the newest commit without reading any, by doubling and then halving the step. */
    long probe() throws IOException {
        long step = 1;
        while (status(latest + step).isPresent()) {
            latest += step;
            step *= 2;
        }
        for (step /= 2; step > 0; step /= 2) {
            latest += status(latest + step).isPresent() ? step : 0;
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

    private Optional<FileStatus> status(long version) throws IOException {
        return version < 0
                ? Optional.empty()
                : log.storage().status(LogPaths.commit(log.root(), version));
    }
}
