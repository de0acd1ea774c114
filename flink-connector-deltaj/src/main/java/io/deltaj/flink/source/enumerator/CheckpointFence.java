package io.deltaj.flink.source.enumerator;

/** Waits for a number of checkpoints, each of which began after the one before had completed. */
final class CheckpointFence {
    private static final long NONE = Long.MAX_VALUE;

    private final int needed;
    private int completed;
    private long firstBegun = NONE;

    CheckpointFence(int needed) {
        this.needed = needed;
    }

    /** Notes the start of a checkpoint, which counts only if what it must cover has happened. */
    void begin(long checkpointId, boolean covers) {
        if (covers && firstBegun == NONE) {
            firstBegun = checkpointId;
        }
    }

    void complete(long checkpointId) {
        if (checkpointId >= firstBegun) {
            completed++;
            firstBegun = NONE;
        }
    }

    /** Starts over, because a reader went back to an earlier state. */
    void reset() {
        completed = 0;
        firstBegun = NONE;
    }

    boolean isPassed() {
        return completed >= needed;
    }
}
