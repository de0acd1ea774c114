package io.deltaj.flink.source.query;

import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.offset.StoredOffset;
import io.deltaj.flink.options.ReadRange;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;

/**
 * A {@link ReadRange} with its bounds looked up in the table.
 *
 * @param start where a job without state begins
 * @param snapshotOnly whether the read ends after its snapshot. A restored job may be reading
 *     another version than {@code start}
 * @param startTime commits before this time are skipped. It is {@link StoredOffset#ANY_TIME} unless
 *     the requested start time was later than the newest commit
 * @param endVersion the last version to read, or {@link #OPEN}
 * @param endTime the exclusive end if it was still in the future, or else {@link #OPEN}
 * @param latestVersion the newest version that was known when the job was built
 */
@Internal
public record ResolvedRange(
        ReadCursor start,
        boolean snapshotOnly,
        long startTime,
        long endVersion,
        long endTime,
        long latestVersion)
        implements Serializable {

    public static final long OPEN = Long.MAX_VALUE;

    static ResolvedRange snapshot(long version) {
        return new ResolvedRange(
                ReadCursor.snapshot(version), true, StoredOffset.ANY_TIME, version, OPEN, version);
    }

    ResolvedRange withStartTime(long time) {
        return new ResolvedRange(start, snapshotOnly, time, endVersion, endTime, latestVersion);
    }

    public boolean isBounded() {
        return endVersion != OPEN || endTime != OPEN;
    }

    /** Whether the read waits for commits that did not exist when the job was built. */
    public boolean followsLog() {
        return endVersion > latestVersion;
    }

    public boolean endsBefore(ReadCursor cursor) {
        return !cursor.inSnapshot() && (snapshotOnly || cursor.version() > endVersion);
    }
}
