package io.deltaj.flink.source.enumerator;

import io.deltaj.common.TableError;
import io.deltaj.flink.offset.Cursor;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.source.plan.ReadStoppedException;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.flink.source.split.CoordinatorEvents.JobCheckpoints;
import io.deltaj.flink.source.split.CoordinatorEvents.ReaderStarted;

/**
 * Keeps each key's changes in order. Flink keeps order only within a channel, so all changes leave
 * through one reader, a split at a time. Other readers may share the snapshot; the changes then
 * wait for an aligned checkpoint that began after it, whose barrier follows every one of its rows.
 */
final class ChangeOrder {
    private final SourceQuery query;
    private final ReaderTracker readers;
    private final boolean restored;
    private final boolean mayShare;
    private final CheckpointFence afterSnapshot = new CheckpointFence(1);
    private int changeReader;
    private boolean shared;

    ChangeOrder(SourceQuery query, ReaderTracker readers, EnumeratorState state, boolean restored) {
        this.query = query;
        this.readers = readers;
        this.restored = restored;
        this.changeReader = state.changeReader();
        this.shared = state.snapshotShared();
        boolean asked =
                state.cursor().inSnapshot()
                        && query.options().get(DeltaOptions.SCAN_PARALLEL_SNAPSHOT);
        this.mayShare = query.ordered() && (shared || asked);
    }

    void greet(int subtask, ReaderStarted hello, int parallelism) {
        if (mayShare && hello.checkpoints() != JobCheckpoints.ALIGNED) {
            throw TableError.in(
                            query.table(),
                            "'%s' needs aligned checkpoints to keep changes after the snapshot, and this job has %s",
                            DeltaOptions.SCAN_PARALLEL_SNAPSHOT.key(),
                            hello.checkpoints() == JobCheckpoints.NONE ? "none" : "unaligned ones")
                    .as(ReadStoppedException::new)
                    .remedy("Enable them, or start without the option");
        }
        // Rescaling can move the split in progress to any subtask, and the changes follow it.
        changeReader = hello.unread() != null && !shared ? subtask : changeReader % parallelism;
    }

    /** Returns how many readers share the work at a cursor. */
    int sharers(Cursor next, int parallelism) {
        return !query.ordered() || (mayShare && next.inSnapshot()) ? parallelism : 1;
    }

    boolean allows(int subtask, Cursor next) {
        if (!query.ordered()) {
            return true;
        }
        if (restored && !readers.allGreeted()) {
            return false;
        }
        return (mayShare && next.inSnapshot()) || (!shared && subtask == changeReader);
    }

    /** Whether a reader of a job without checkpoints can never be given any work. */
    boolean excludes(int subtask) {
        return query.ordered() && !restored && !mayShare && subtask != changeReader;
    }

    void assigned(int subtask, Cursor cursor) {
        if (mayShare && cursor.inSnapshot() && (shared || subtask != changeReader)) {
            shared = true;
            afterSnapshot.reset();
        }
    }

    void readerFailed() {
        afterSnapshot.reset();
    }

    void beginCheckpoint(long checkpointId, Cursor next) {
        afterSnapshot.begin(checkpointId, shared && !next.inSnapshot() && readers.allDrained());
    }

    void completeCheckpoint(long checkpointId) {
        afterSnapshot.complete(checkpointId);
        shared &= !afterSnapshot.isPassed();
    }

    int changeReader() {
        return changeReader;
    }

    boolean isSnapshotShared() {
        return shared;
    }
}
