package io.deltaj.log.history;

import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.files.Commit;
import io.deltaj.log.files.LogFile;
import io.deltaj.log.replay.LogListing;
import io.deltaj.log.replay.TableState;

/**
 * The time of each retained commit. From the version that enabled in-commit timestamps on, it is
 * that timestamp. For earlier versions it is the file's modification time, adjusted to be later
 * than the previous commit's.
 */
@Internal
public final class Timeline {
    private final TableState latest;
    private final LogListing listing;
    private final long earliest;
    private final long firstInCommitVersion;
    private final long[] fileTimes;

    public Timeline(TableState latest) {
        this.latest = latest;
        this.listing = new LogListing(latest.log(), 0, latest.version());
        this.earliest = listing.earliestCommit();
        if (earliest < 0) {
            throw TableError.of(
                            latest.log().root(),
                            "has no commit files left, so its times are unknown")
                    .remedy("Ask by version");
        }
        long end = latest.version() + 1;
        long enabledAt =
                latest.hasInCommitTimestamps()
                        ? latest.property(TableProperty.IN_COMMIT_TIMESTAMPS_SINCE_VERSION)
                                .orElse(0L)
                        : end;
        this.firstInCommitVersion = Math.max(earliest, Math.min(enabledAt, end));
        this.fileTimes = new long[Math.toIntExact(firstInCommitVersion - earliest)];
        long previous = Long.MIN_VALUE;
        for (int i = 0; i < fileTimes.length; i++) {
            previous = Math.max(file(earliest + i).modificationTime(), previous + 1);
            fileTimes[i] = previous;
        }
    }

    public long earliestCommit() {
        return earliest;
    }

    /** Returns the oldest version that has both a snapshot and a time. */
    public long earliestSnapshot() {
        return Math.max(earliest, listing.earliestSnapshot());
    }

    public long latestVersion() {
        return latest.version();
    }

    public Commit commit(long version) {
        return new Commit(latest.log(), file(version));
    }

    boolean hasInCommitTimestamp(long version) {
        return version >= firstInCommitVersion;
    }

    public long timestampOf(long version) {
        return version < firstInCommitVersion
                ? fileTimes[(int) (version - earliest)]
                : commit(version).requireInCommitTimestamp();
    }

    /**
     * Returns the last version committed at or before a time, or {@code earliestCommit() - 1} if
     * there is none.
     */
    public long lastAtOrBefore(long timestamp) {
        // In a copied table, file times may be later than the in-commit timestamps that follow
        // them. So the binary search covers only one of the two ranges.
        boolean inCommit =
                firstInCommitVersion <= latest.version()
                        && timestampOf(firstInCommitVersion) <= timestamp;
        long low = inCommit ? firstInCommitVersion : earliest - 1;
        long high = inCommit ? latest.version() : firstInCommitVersion - 1;
        while (low < high) {
            long middle = high - (high - low) / 2;
            if (timestampOf(middle) <= timestamp) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    private LogFile file(long version) {
        return listing.commit(version)
                .orElseThrow(
                        () ->
                                TableError.in(
                                                latest.log().root(),
                                                "version %d is missing from its log, so its time is unknown",
                                                version)
                                        .remedy("Ask by version"));
    }
}
