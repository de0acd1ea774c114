package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.offset.ReadCursor;

import org.jspecify.annotations.Nullable;

import java.util.HashSet;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Merges the positions of the enumerator and the readers into one offset for each checkpoint.
 *
 * <p>Sinks only begin to commit when a checkpoint completes. So a checkpoint's offset is safe to
 * publish only after a second checkpoint, begun after that completion, has completed too.
 */
final class CheckpointOffsets {
    private final NavigableMap<Long, Pending> byCheckpoint = new TreeMap<>();
    private long lastCompleted = -1;

    private static final class Pending {
        private final long completedBefore;
        private final Set<Integer> unreportedReaders;
        private ReadCursor oldest;

        Pending(long completedBefore, Set<Integer> unreportedReaders, ReadCursor oldest) {
            this.completedBefore = completedBefore;
            this.unreportedReaders = unreportedReaders;
            this.oldest = oldest;
        }
    }

    void begin(long checkpointId, ReadCursor unassigned, Set<Integer> readers) {
        byCheckpoint.put(
                checkpointId, new Pending(lastCompleted, new HashSet<>(readers), unassigned));
    }

    void report(long checkpointId, int subtask, @Nullable ReadCursor oldestUnread) {
        Pending pending = byCheckpoint.get(checkpointId);
        if (pending != null) {
            pending.unreportedReaders.remove(subtask);
            pending.oldest =
                    oldestUnread == null
                            ? pending.oldest
                            : ReadCursor.min(pending.oldest, oldestUnread);
        }
    }

    void abort(long checkpointId) {
        byCheckpoint.remove(checkpointId);
    }

    /** Returns the offset that this completion makes safe, if any. */
    Optional<ReadCursor> complete(long checkpointId) {
        lastCompleted = Math.max(lastCompleted, checkpointId);
        Pending completed = byCheckpoint.get(checkpointId);
        if (completed == null) {
            return Optional.empty();
        }
        Pending earlier = byCheckpoint.get(completed.completedBefore);
        // Keep the earlier checkpoint itself, since a concurrent checkpoint may refer to it too.
        byCheckpoint.headMap(completed.completedBefore).clear();
        return earlier != null && earlier.unreportedReaders.isEmpty()
                ? Optional.of(earlier.oldest)
                : Optional.empty();
    }
}
