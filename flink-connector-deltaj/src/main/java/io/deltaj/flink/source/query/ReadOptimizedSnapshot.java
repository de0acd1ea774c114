package io.deltaj.flink.source.query;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.history.TimeTravel;

import java.util.EnumSet;
import java.util.Optional;

/** Finds the one snapshot that a request names, if it names one. */
final class ReadOptimizedSnapshot {
    private ReadOptimizedSnapshot() {}

    static Optional<Snapshot> find(SourceSettings request, DeltaLog log) {
        TableOptions options = request.options();
        if (options.get(DeltaOptions.SCAN_READ_OPTIMIZED)) {
            return Optional.of(newestWithoutVectors(log));
        }
        Optional<Long> version = options.find(DeltaOptions.SCAN_VERSION);
        if (version.isPresent()) {
            return Optional.of(log.getSnapshotForVersionAsOf(version.get()));
        }
        return request.time(DeltaOptions.SCAN_TIMESTAMP)
                .map(time -> TimeTravel.snapshotAt(log, time));
    }

    /**
     * Undoes commits one by one while counting the files with a vector. A file can be added twice,
     * which makes the count too low, so each candidate is confirmed by a scan.
     */
    private static Snapshot newestWithoutVectors(DeltaLog log) {
        Snapshot snapshot = log.update().requireTable();
        long vectors = countVectors(snapshot);
        long earliest = vectors == 0 ? 0 : log.earliestSnapshot();
        for (long version = snapshot.getVersion(); vectors > 0; version--) {
            Optional<VersionLog> commit =
                    version > earliest ? log.readCommit(version) : Optional.empty();
            if (commit.isEmpty()) {
                throw new DeltaException(
                        "Table %s has deletion vectors in every retained version, so '%s' has nothing to read. Run sys.optimize, or remove the option."
                                .formatted(log.getPath(), DeltaOptions.SCAN_READ_OPTIMIZED.key()));
            }
            vectors -= vectorsGained(commit.get());
            if (vectors <= 0) {
                snapshot = log.getSnapshotForVersionAsOf(version - 1);
                vectors = countVectors(snapshot);
            }
        }
        return snapshot;
    }

    private static long countVectors(Snapshot snapshot) {
        long count = 0;
        try (CloseableIterator<AddFile> files = snapshot.scanWithoutStats()) {
            while (files.hasNext()) {
                count += files.next().deletionVector() == null ? 0 : 1;
            }
        }
        return count;
    }

    private static long vectorsGained(VersionLog commit) {
        long gained = 0;
        try (CloseableIterator<Action> actions =
                commit.actions(EnumSet.of(ActionKind.ADD, ActionKind.REMOVE))) {
            while (actions.hasNext()) {
                Action action = actions.next();
                if (action instanceof AddFile add && add.deletionVector() != null) {
                    gained++;
                } else if (action instanceof RemoveFile remove && remove.deletionVector() != null) {
                    gained--;
                }
            }
        }
        return gained;
    }
}
