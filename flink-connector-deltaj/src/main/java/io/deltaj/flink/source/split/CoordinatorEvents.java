package io.deltaj.flink.source.split;

import io.deltaj.flink.offset.Cursor;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;
import org.jspecify.annotations.Nullable;

/**
 * What readers and the enumerator tell each other. Besides these, a reader asks for a split exactly
 * when it has emitted all that it was given.
 */
@Internal
public final class CoordinatorEvents {
    private CoordinatorEvents() {}

    /** The job's checkpoints, which only a reader can see. */
    public enum JobCheckpoints {
        NONE,
        ALIGNED,
        UNALIGNED
    }

    /** A reader's first event, with the start of the work that it restored, if any. */
    public record ReaderStarted(JobCheckpoints checkpoints, @Nullable Cursor unread)
            implements SourceEvent {}

    /** To a reader with restored work: it still fits the table and the query, and may go on. */
    public record RestoreApproved() implements SourceEvent {}

    /** The start of the work in a reader's state for a checkpoint, if any. */
    public record CheckpointPosition(long checkpointId, @Nullable Cursor unread)
            implements SourceEvent {}

    /** Watermark alignment has begun or ceased to hold a reader up. */
    public record AlignmentPaused(boolean paused) implements SourceEvent {}

    /** One reader alone has emitted as many rows as the query wants. */
    public record LimitReached() implements SourceEvent {}

    /**
     * To a reader without work: no other has rows left of the versions that it has read from.
     *
     * @param idle whether other readers hold the table's watermark now
     */
    public record RoundEnded(boolean idle) implements SourceEvent {}

    /**
     * What the source's watermark strategy has made of one reader's rows.
     *
     * @param version none of the rows is from a later version
     */
    public record WatermarkReport(long version, long watermark, boolean idle)
            implements SourceEvent {}

    /** To every reader: the table's watermark, and whether the user's idle timeout has passed. */
    public record TableWatermark(long watermark, boolean idle) implements SourceEvent {}
}
