package io.deltaj.log.history;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.replay.LogListing;
import io.deltaj.log.replay.TableState;

import java.time.Instant;

/** Turns times into versions, and explains what lies outside the retained history. */
@Internal
public final class TimeTravel {
    private final TableState latest;
    private final Timeline timeline;

    public TimeTravel(TableState latest) {
        this.latest = latest;
        this.timeline = new Timeline(latest);
    }

    public long versionBeforeOrAt(long timestamp) {
        long version = timeline.lastAtOrBefore(timestamp);
        if (version < timeline.earliestCommit()) {
            throw outside(timestamp, "before the earliest", timeline.earliestCommit());
        }
        return version;
    }

    public long versionAtOrAfter(long timestamp) {
        long version =
                timestamp == Long.MIN_VALUE
                        ? timeline.earliestCommit()
                        : timeline.lastAtOrBefore(timestamp - 1) + 1;
        if (version > latest.version()) {
            throw outside(timestamp, "after the latest", timeline.earliestCommit());
        }
        return version;
    }

    /**
     * Returns the snapshot that was current at a time. A time in the future is refused, because its
     * answer could still change.
     */
    public static Snapshot snapshotAt(DeltaLog log, Instant time) {
        // Read the clock before the log, so that the snapshot has every commit up to that moment.
        long now = System.currentTimeMillis();
        TimeTravel travel = new TimeTravel(log.update().state());
        long timestamp = time.toEpochMilli();
        long version = travel.retainedVersionAt(timestamp);
        if (timestamp > now && travel.isAfterLatest(version, timestamp)) {
            throw new IllegalArgumentException(
                    "The time %s is in the future, so table %s has no version for it yet. Choose one up to %s, or read the latest version, %d."
                            .formatted(time, log.getPath(), Instant.ofEpochMilli(now), version));
        }
        return log.getSnapshotForVersionAsOf(version);
    }

    /** Delta Standalone's rule: any time after the last commit is refused, even a past one. */
    public long snapshotVersionAt(long timestamp) {
        long version = retainedVersionAt(timestamp);
        if (isAfterLatest(version, timestamp)) {
            throw outside(timestamp, "after the latest", timeline.earliestSnapshot());
        }
        return version;
    }

    private long retainedVersionAt(long timestamp) {
        long version = timeline.lastAtOrBefore(timestamp);
        long earliest = timeline.earliestSnapshot();
        if (version < earliest) {
            throw outside(timestamp, "before the earliest", earliest);
        }
        return version;
    }

    private boolean isAfterLatest(long version, long timestamp) {
        return version == latest.version() && timestamp > timeline.timestampOf(version);
    }

    private IllegalArgumentException outside(long timestamp, String where, long earliest) {
        return new IllegalArgumentException(
                "The time %s is %s version of table %s. Choose one from %s (version %d) to %s (version %d)."
                        .formatted(
                                Instant.ofEpochMilli(timestamp),
                                where,
                                latest.log().root(),
                                Instant.ofEpochMilli(timeline.timestampOf(earliest)),
                                earliest,
                                Instant.ofEpochMilli(timeline.timestampOf(latest.version())),
                                latest.version()));
    }

    public static RuntimeException noSnapshot(LogDirectory log, long version) {
        LogListing listing = LogListing.of(log);
        return noVersion(log, version, listing.earliestSnapshot(), listing.latestVersion());
    }

    public static RuntimeException noCommit(LogDirectory log, long version) {
        LogListing listing = LogListing.of(log);
        return noVersion(log, version, listing.earliestCommit(), listing.latestVersion());
    }

    private static RuntimeException noVersion(
            LogDirectory log, long version, long first, long last) {
        if (last < 0) {
            return log.noTable();
        } else if (first < 0) {
            return new DeltaException(
                    "Cannot read version %d of table %s: files of its log are missing. Restore the log from a backup."
                            .formatted(version, log.root()));
        }
        return new IllegalArgumentException(
                "Table %s has no version %d. Available versions are %d to %d."
                        .formatted(log.root(), version, first, last));
    }
}
