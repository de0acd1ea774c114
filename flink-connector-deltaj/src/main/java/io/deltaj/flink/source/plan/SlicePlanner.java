package io.deltaj.flink.source.plan;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.offset.Cursor;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.source.plan.SlicePage.Status;
import io.deltaj.flink.source.query.ResolvedRange;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.flink.source.split.PlannedSlice;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.history.VersionUnavailableException;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Reads a query's slices from a cursor on, a page at a time. One thread plans and any may close. It
 * is of no use after an exception, or after a page that is FINISHED or STOPPED.
 */
@Internal
public final class SlicePlanner implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SlicePlanner.class);
    // Each commit is a round trip to the store, and readers wait for the whole page.
    private static final int COMMITS_PER_PAGE = 100;

    private final SourceQuery query;
    private final ResolvedRange range;
    private final DeltaLog log;
    private final int pageSize;
    private final ReentrantLock planning = new ReentrantLock();
    private volatile boolean closed;
    private Cursor cursor;
    private @Nullable LogTail tail;
    private @Nullable CommitPlanner commits;
    private boolean followsGap;
    private @Nullable ReadStoppedException beforeStart;
    // The slices of the cursor's version that are still to come: one in hand, and those after it.
    private @Nullable PlannedSlice ahead;
    private @Nullable CloseableIterator<PlannedSlice> open;

    public SlicePlanner(SourceQuery query, Cursor start) {
        this.query = query;
        this.range = query.range();
        this.log = query.table().open();
        this.pageSize = query.options().get(DeltaOptions.SCAN_MAX_FILES_PER_POLL);
        this.cursor = start;
    }

    /**
     * Returns the next page, or throws a {@link ReadStoppedException} if earlier ones are void too.
     */
    public SlicePage next() {
        planning.lock();
        try {
            checkOpen();
            return plan();
        } finally {
            planning.unlock();
            if (closed) {
                close();
            }
        }
    }

    /** Returns the table's newest version without planning anything. */
    public long probe() {
        return tail().probe();
    }

    private SlicePage plan() {
        LogTail following = range.snapshotOnly() ? null : tail();
        List<PlannedSlice> slices = new ArrayList<>();
        Status status;
        ReadStoppedException stop = null;
        try {
            status = fill(slices);
        } catch (ReadStoppedException e) {
            if (cursor.inSnapshot() || cursor.position() != null) {
                // A version that is half read leaves no clean place to stop at.
                throw e;
            }
            status = Status.STOPPED;
            stop = e;
        }
        if (following != null) {
            following.confirm(ahead == null ? cursor.lastBegunVersion() : cursor.version());
        }
        return new SlicePage(
                slices,
                ahead == null ? cursor : ahead.cursor(),
                following == null ? range.latestVersion() : following.latest(),
                status,
                stop,
                beforeStart);
    }

    private Status fill(List<PlannedSlice> page) {
        int versions = 0;
        while (!range.endsBefore(cursor)) {
            if (page.size() == pageSize || (ahead == null && versions++ == COMMITS_PER_PAGE)) {
                return Status.MORE;
            } else if (ahead != null) {
                page.add(ahead);
            } else if (cursor.inSnapshot()) {
                Snapshot snapshot = SnapshotPlanner.load(query, log, cursor.version());
                commits = new CommitPlanner(query, log, snapshot);
                open = SnapshotPlanner.plan(query, snapshot, cursor, this::checkOpen);
            } else {
                long now = System.currentTimeMillis();
                Optional<VersionLog> commit = tail().read(cursor.version());
                if (commit.isEmpty() && cursor.version() <= tail().latest()) {
                    passGap();
                    continue;
                } else if (commit.isEmpty()) {
                    return now >= range.endTime() ? Status.FINISHED : Status.CAUGHT_UP;
                } else if (range.endTime() != ResolvedRange.OPEN
                        && commit.get().getTimestamp() >= range.endTime()) {
                    break;
                }
                open = commitPlanner().plan(commit.get(), cursor, this::checkOpen);
            }
            pull();
        }
        return Status.FINISHED;
    }

    /** Takes the open version's next slice in hand, or moves the cursor past the version. */
    private void pull() {
        ahead = open != null && open.hasNext() ? open.next() : null;
        if (ahead == null) {
            release();
            cursor = cursor.nextCommit();
        }
    }

    private CommitPlanner commitPlanner() {
        if (commits == null) {
            commits = new CommitPlanner(query, log, snapshotBefore());
            beforeStart = commits.problem().map(this::restoredSplitsDoNotFit).orElse(null);
        } else if (followsGap) {
            try {
                commits = new CommitPlanner(query, log, snapshotBefore());
            } catch (DeltaException | VersionUnavailableException unbridged) {
                LOG.warn(
                        "Table {}: the schema is taken to be as it was before the gap.",
                        query.table());
            }
        }
        followsGap = false;
        return commits;
    }

    private ReadStoppedException restoredSplitsDoNotFit(String reason) {
        return TableError.in(
                        query.table(),
                        "the state has unread files from before version %s that do not fit the schema that this job reads: %s",
                        cursor.version(),
                        reason)
                .as(ReadStoppedException::new)
                .remedy("Start the job without state, from an offset or a snapshot");
    }

    /** Commits can outlive the snapshots before them. The oldest one left is then the nearest. */
    private Snapshot snapshotBefore() {
        long before = Math.max(cursor.version() - 1, 0);
        try {
            return log.getSnapshotForVersionAsOf(before);
        } catch (VersionUnavailableException gone) {
            return log.getSnapshotForVersionAsOf(Math.max(before, gone.earliestVersion()));
        }
    }

    private void passGap() {
        Cursor next =
                Cursor.commit(Math.max(cursor.version() + 1, tail().listFrom(cursor.version())));
        if (query.options().get(DeltaOptions.SCAN_FAIL_ON_DATA_LOSS)) {
            throw gapBefore(next);
        }
        LOG.warn(
                "Table {}: versions {} to {} are gone from the log, and are passed over.",
                query.table(),
                cursor.version(),
                next.version() - 1);
        cursor = next;
        followsGap = true;
    }

    private ReadStoppedException gapBefore(Cursor next) {
        String startOption = ReadStoppedException.startOption(query.offsetOf(next));
        if (cursor.version() == 0) {
            return TableError.in(
                            query.table(),
                            "version 0 is gone from the log, so the table's history cannot be read from its beginning")
                    .as(ReadStoppedException::new)
                    .remedy(
                            "Give a start: 'scan.start-version' = 'earliest', a later version, or %s",
                            startOption);
        }
        return TableError.in(
                        query.table(),
                        "version %s is gone from the log before it was read",
                        cursor.version())
                .as(ReadStoppedException::new)
                .remedy(
                        "Read the table anew without state, and raise 'delta.logRetentionDuration'. To accept the loss, set 'scan.fail-on-data-loss' = 'false' or restart with %s",
                        startOption);
    }

    private LogTail tail() {
        if (tail == null) {
            tail = new LogTail(query, log, cursor.lastBegunVersion());
        }
        return tail;
    }

    private void checkOpen() {
        if (closed) {
            throw new CancellationException("The source is closed.");
        }
    }

    private void release() {
        if (open != null) {
            open.close();
            open = null;
        }
    }

    /** Never waits: a page that is being planned is abandoned, and cleans up after itself. */
    @Override
    public void close() {
        closed = true;
        if (planning.tryLock()) {
            try {
                release();
            } finally {
                planning.unlock();
            }
        }
    }
}
