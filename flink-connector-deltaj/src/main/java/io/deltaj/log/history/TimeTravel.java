package io.deltaj.log.history;

import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.replay.LogListing;
import io.deltaj.log.replay.TableState;

import java.time.Instant;

/**
 * Resolves times to versions, and builds the errors for versions and times outside the retained
 * history.
 */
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
     * Returns the version that was current at a time. A time in the future is refused, because the
     * answer could still change.
     */
    public long versionCurrentAt(Instant time, Instant now) {
        long timestamp = time.toEpochMilli();
        long version = retainedVersionAt(timestamp);
        if (timestamp > now.toEpochMilli() && isAfterLatest(version, timestamp)) {
            throw unavailable(
                            TableError.of(
                                    latest.log().root(),
                                    "has no version yet for the time %s, which is in the future",
                                    time),
                            timeline.earliestSnapshot())
                    .remedy("Choose a time up to %s, or read the latest version, %d", now, version);
        }
        return version;
    }

    /**
     * Like {@link #versionCurrentAt}, but refuses any time after the latest commit, as Delta
     * Standalone does.
     */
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

    private VersionUnavailableException outside(long timestamp, String where, long earliest) {
        return unavailable(
                        TableError.in(
                                latest.log().root(),
                                "the time %s is %s version",
                                Instant.ofEpochMilli(timestamp),
                                where),
                        earliest)
                .remedy(
                        "Choose a time from %s (version %d) to %s (version %d)",
                        Instant.ofEpochMilli(timeline.timestampOf(earliest)),
                        earliest,
                        Instant.ofEpochMilli(timeline.timestampOf(latest.version())),
                        latest.version());
    }

    private static TableError<VersionUnavailableException> unavailable(
            TableError<?> error, long earliest) {
        return error.as((message, cause) -> new VersionUnavailableException(message, earliest));
    }

    /** Lists the log, and returns the exception for a version that cannot be loaded. */
    public static RuntimeException noSnapshot(LogDirectory log, long version) {
        LogListing listing = LogListing.of(log);
        return noVersion(log, version, listing.earliestSnapshot(), listing.latestVersion());
    }

    /** Lists the log, and returns the exception for a version whose commit is absent. */
    public static RuntimeException noCommit(LogDirectory log, long version) {
        LogListing listing = LogListing.of(log);
        return noVersion(log, version, listing.earliestCommit(), listing.latestVersion());
    }

    private static RuntimeException noVersion(
            LogDirectory log, long version, long first, long last) {
        if (last < 0) {
            return log.noTable();
        } else if (first < 0) {
            return TableError.cannot(
                            "read",
                            log.root(),
                            "files of its log are missing, so version %d cannot be loaded",
                            version)
                    .remedy("Restore the log from a backup");
        }
        return unavailable(TableError.of(log.root(), "has no version %d", version), first)
                .remedy("Available versions are %d to %d", first, last);
    }
}
