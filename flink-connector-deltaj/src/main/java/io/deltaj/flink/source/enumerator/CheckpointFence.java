package io.deltaj.flink.source.enumerator;

/** Waits for a number of checkpoints to complete, each begun after the previous one completed. */
final class CheckpointFence {
    private static final long NONE = Long.MAX_VALUE;

    private final int required;
    private int completed;
    private long awaitedId = NONE;

    CheckpointFence(int required) {
        this.required = required;
    }

    /**
     * Notes the start of a checkpoint. {@code counts} says if the event that it must cover has
     * happened.
     */
    void begin(long checkpointId, boolean counts) {
        if (counts && awaitedId == NONE) {
            awaitedId = checkpointId;
        }
    }

    void complete(long checkpointId) {
        if (checkpointId >= awaitedId) {
            completed++;
            awaitedId = NONE;
        }
    }

    /** Starts over, because a reader went back to an earlier state. */
    void reset() {
        completed = 0;
        awaitedId = NONE;
    }

    boolean isPassed() {
        return completed >= required;
    }
}
