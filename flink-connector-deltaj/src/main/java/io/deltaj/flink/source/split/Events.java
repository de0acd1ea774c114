package io.deltaj.flink.source.split;

import io.deltaj.flink.source.offset.Cursor;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;
import org.jspecify.annotations.Nullable;

/**
 * What readers and the enumerator tell each other. Besides these, a reader asks for a split exactly
 * when it has emitted all that it was given.
 */
@Internal
public final class Events {
    private Events() {}

    /** The job's checkpoints, which only a reader can see. */
    public enum Checkpoints {
        NONE,
        ALIGNED,
        UNALIGNED
    }

    /** A reader's first event, with the start of the work that it restored, if any. */
    public record Hello(Checkpoints checkpoints, @Nullable Cursor unread) implements SourceEvent {}

    /** To a reader with restored work: it still fits the table and the query, and may go on. */
    public record Resume() implements SourceEvent {}

    /** The start of the work in a reader's state for a checkpoint, if any. */
    public record Checkpointed(long checkpointId, @Nullable Cursor unread) implements SourceEvent {}

    /** Watermark alignment has begun or ceased to hold a reader up. */
    public record Paused(boolean paused) implements SourceEvent {}

    /** One reader alone has emitted as many rows as the query wants. */
    public record LimitReached() implements SourceEvent {}

    /** To a reader without work: no other has rows left of the versions that it has read from. */
    public record Settled() implements SourceEvent {}
}
