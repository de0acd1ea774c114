package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.FileDeletion;
import io.deltaj.flink.data.rewrite.FileTracker;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorWriter;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Merges a statement's deletion vectors with those that other writers gave the same files after the
 * statement read them. Otherwise it would never win against steady upserts. The two must delete
 * different rows: if another writer replaced a matched row, its new version is in a file that the
 * statement has not seen.
 */
final class ConcurrentDeletes {
    private final DeltaLog log;
    private final FileTracker tracker;

    ConcurrentDeletes(DeltaLog log, List<FileDeletion> deletions) {
        Set<String> paths = Bin.paths(FileDeletion.remaining(deletions));
        this.log = log;
        this.tracker =
                new FileTracker(log, file -> paths.contains(file.key().path()), Integer.MAX_VALUE);
    }

    /**
     * Rebases deletions, in place, onto the table's latest version. If that is newer than the
     * caller's snapshot, the caller's commit loses its race anyway.
     *
     * @return the paths of the files whose vectors were merged
     */
    Set<String> mergeInto(List<FileDeletion> deletions) throws IOException {
        tracker.update();
        Set<String> merged = new HashSet<>();
        try (DeletionVectorWriter vectors = new DeletionVectorWriter(log.storage(), log.root())) {
            for (int i = 0; i < deletions.size(); i++) {
                FileDeletion rebased = merge(deletions.get(i), vectors);
                if (rebased != null) {
                    deletions.set(i, rebased);
                    merged.add(rebased.path());
                }
            }
            vectors.finish();
        }
        return merged;
    }

    /** Returns null if there is nothing to merge, or if the two changes to the file conflict. */
    private @Nullable FileDeletion merge(FileDeletion deletion, DeletionVectorWriter vectors)
            throws IOException {
        AddFile after = deletion.after();
        AddFile latest = tracker.current(deletion.before());
        if (after == null || latest == null || latest.key().equals(deletion.before().key())) {
            return null;
        }
        FileVersion read = new FileVersion(log, deletion.before());
        // The tracker drops statistics, so take them from the entry that was read.
        FileVersion theirs = read.withEntry(latest.withStats(read.entry().stats()));
        if (theirs.deletedSince(read).isEmpty()) {
            return null;
        }
        FileVersion ours = read.withEntry(after);
        DeletionVector matched = ours.deletedSince(read).orElseThrow();
        return theirs.hasDeletedAnyOf(matched)
                ? null
                : theirs.delete(matched, ours.rowCount(), vectors);
    }
}
