package io.deltaj.flink.source.query;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.TableError;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;

import java.util.EnumSet;
import java.util.Optional;

/** Finds the snapshot for {@code scan.read-optimized}: the newest one without deletion vectors. */
final class ReadOptimizedSnapshot {
    private ReadOptimizedSnapshot() {}

    /**
     * Walks back through the commits and tracks how many live files have a deletion vector. A file
     * that was added twice makes that count too low, so a scan confirms each candidate.
     */
    static Snapshot find(DeltaLog log) {
        Snapshot snapshot = log.update().requireTable();
        long vectors = countVectors(snapshot);
        long earliest = vectors == 0 ? 0 : log.earliestSnapshot();
        for (long version = snapshot.getVersion(); vectors > 0; version--) {
            Optional<VersionLog> commit =
                    version > earliest ? log.readCommit(version) : Optional.empty();
            if (commit.isEmpty()) {
                throw TableError.of(
                                log.getPath(),
                                "has deletion vectors in every retained version, so '%s' has nothing to read",
                                DeltaOptions.SCAN_READ_OPTIMIZED.key())
                        .remedy("Run sys.optimize, or remove the option");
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
