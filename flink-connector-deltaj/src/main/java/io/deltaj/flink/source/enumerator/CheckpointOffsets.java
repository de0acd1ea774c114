package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.offset.Cursor;

import org.jspecify.annotations.Nullable;

import java.util.HashSet;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Merges the positions of the enumerator and the readers into one offset for each checkpoint.
 *
 * <p>Sinks commit on the same notification that completes a checkpoint here, so its offset is safe
 * only once a checkpoint that began after that notification has completed too.
 */
final class CheckpointOffsets {
    private final NavigableMap<Long, Merge> merges = new TreeMap<>();
    private long lastCompleted = -1;

    private static final class Merge {
        private final long completedBefore;
        private final Set<Integer> missing;
        private Cursor least;

        Merge(long completedBefore, Set<Integer> missing, Cursor least) {
            this.completedBefore = completedBefore;
            this.missing = missing;
            this.least = least;
        }
    }

    void begin(long checkpointId, Cursor unassigned, Set<Integer> readers) {
        merges.put(checkpointId, new Merge(lastCompleted, new HashSet<>(readers), unassigned));
    }

    void report(long checkpointId, int subtask, @Nullable Cursor unread) {
        Merge merge = merges.get(checkpointId);
        if (merge != null) {
            merge.missing.remove(subtask);
            merge.least = unread == null ? merge.least : Cursor.min(merge.least, unread);
        }
    }

    void abort(long checkpointId) {
        merges.remove(checkpointId);
    }

    /** Returns the offset that this completion makes safe, if any. */
    Optional<Cursor> complete(long checkpointId) {
        lastCompleted = Math.max(lastCompleted, checkpointId);
        Merge completed = merges.get(checkpointId);
        if (completed == null) {
            return Optional.empty();
        }
        Merge earlier = merges.get(completed.completedBefore);
        // With concurrent checkpoints, later ones may still count on the same earlier one.
        merges.headMap(completed.completedBefore).clear();
        return earlier != null && earlier.missing.isEmpty()
                ? Optional.of(earlier.least)
                : Optional.empty();
    }
}
