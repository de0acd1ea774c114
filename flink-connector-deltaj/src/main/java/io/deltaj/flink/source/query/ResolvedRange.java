package io.deltaj.flink.source.query;

import io.deltaj.flink.offset.Cursor;
import io.deltaj.flink.offset.Offset;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;

/**
 * The part of a table's history that a query reads.
 *
 * @param start where a job without state begins
 * @param snapshotOnly whether the read ends with its snapshot, at whatever version that is
 * @param startTime commits before this time yield nothing; set if it lay ahead of the log
 * @param endVersion the last version to read, or {@link #OPEN}
 * @param endTime the first time not to read, if it lay in the future, or {@link #OPEN}
 * @param latestVersion a version that is known to have been committed
 */
@Internal
public record ResolvedRange(
        Cursor start,
        boolean snapshotOnly,
        long startTime,
        long endVersion,
        long endTime,
        long latestVersion)
        implements Serializable {
    public static final long OPEN = Long.MAX_VALUE;

    static ResolvedRange snapshot(long version) {
        return new ResolvedRange(
                Cursor.snapshot(version), true, Offset.ANY_TIME, version, OPEN, version);
    }

    ResolvedRange withStartTime(long time) {
        return new ResolvedRange(start, snapshotOnly, time, endVersion, endTime, latestVersion);
    }

    public boolean isBounded() {
        return endVersion != OPEN || endTime != OPEN;
    }

    /** Whether the read waits for commits that are still to come. */
    public boolean follows() {
        return endVersion > latestVersion;
    }

    public boolean endsBefore(Cursor cursor) {
        return !cursor.inSnapshot() && (snapshotOnly || cursor.version() > endVersion);
    }
}
