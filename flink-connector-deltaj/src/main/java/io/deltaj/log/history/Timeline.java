package io.deltaj.log.history;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.files.Commit;
import io.deltaj.log.files.LogFile;
import io.deltaj.log.replay.LogListing;
import io.deltaj.log.replay.TableState;

/**
 * The time of each retained commit. From the version that enabled in-commit timestamps it is in the
 * commit. Before, it is the file's time, pushed forward where needed to be later than the last.
 */
@Internal
public final class Timeline {
    private final TableState latest;
    private final LogListing listing;
    private final long earliest;
    private final long firstInCommit;
    private final long[] fileTimes;

    public Timeline(TableState latest) {
        this.latest = latest;
        this.listing = new LogListing(latest.log(), 0, latest.version());
        this.earliest = listing.earliestCommit();
        if (earliest < 0) {
            throw new DeltaException(
                    "Table %s has no commit files left, so its times are unknown. Ask by version."
                            .formatted(latest.log().root()));
        }
        long end = latest.version() + 1;
        long enabledAt =
                latest.hasInCommitTimestamps()
                        ? latest.property(TableProperty.IN_COMMIT_TIMESTAMPS_SINCE_VERSION)
                                .orElse(0L)
                        : end;
        this.firstInCommit = Math.max(earliest, Math.min(enabledAt, end));
        this.fileTimes = new long[Math.toIntExact(firstInCommit - earliest)];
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

    boolean isTimedInCommit(long version) {
        return version >= firstInCommit;
    }

    public long timestampOf(long version) {
        return version < firstInCommit
                ? fileTimes[(int) (version - earliest)]
                : commit(version).requireInCommitTimestamp();
    }

    /** Returns the last version made at or before a time; if none, the one before the earliest. */
    public long lastAtOrBefore(long timestamp) {
        // File times may be later than in-commit ones, in a copied table, so only one run is
        // searched.
        boolean inCommit =
                firstInCommit <= latest.version() && timestampOf(firstInCommit) <= timestamp;
        long low = inCommit ? firstInCommit : earliest - 1;
        long high = inCommit ? latest.version() : firstInCommit - 1;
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
                                new DeltaException(
                                        "Version %d of table %s is missing from its log, so its time is unknown. Ask by version."
                                                .formatted(version, latest.log().root())));
    }
}
