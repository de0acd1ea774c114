package io.deltaj.flink.source.split;

import io.deltaj.flink.offset.ReadCursor;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;
import org.jspecify.annotations.Nullable;

/**
 * The events between readers and the enumerator. A split request also carries meaning: a reader
 * sends one exactly when it has emitted all its splits.
 */
@Internal
public final class CoordinatorEvents {
    private CoordinatorEvents() {}

    /** How the job takes checkpoints. The enumerator cannot see this, so readers report it. */
    public enum JobCheckpoints {
        NONE,
        ALIGNED,
        UNALIGNED
    }

    /** A reader's first event, with the cursor of its oldest restored split, if it has one. */
    public record ReaderStarted(JobCheckpoints checkpoints, @Nullable ReadCursor oldestUnread)
            implements SourceEvent {}

    /** Tells a reader that its restored splits fit the table and the query, so it may read them. */
    public record RestoreApproved() implements SourceEvent {}

    /**
     * Reports the cursor of the oldest split that a reader stored in a checkpoint, if it stored
     * one.
     */
    public record CheckpointPosition(long checkpointId, @Nullable ReadCursor oldestUnread)
            implements SourceEvent {}

    /** Reports that watermark alignment has paused or resumed a reader. */
    public record AlignmentPaused(boolean paused) implements SourceEvent {}

    /** Reports that a single reader has emitted as many rows as the query's limit. */
    public record LimitReached() implements SourceEvent {}

    /**
     * Tells a waiting reader that all assigned versions are emitted, so it may release its
     * watermark.
     *
     * @param idle whether the reader must mark itself idle, because it had no work in the round
     */
    public record RoundEnded(boolean idle) implements SourceEvent {}

    /**
     * Reports the watermark that the source's strategy generated from one reader's rows.
     *
     * @param version the newest version among those rows
     */
    public record WatermarkReport(long version, long watermark, boolean idle)
            implements SourceEvent {}

    /** Tells every reader the table's watermark, and whether the user's idle timeout has passed. */
    public record TableWatermark(long watermark, boolean idle) implements SourceEvent {}
}
