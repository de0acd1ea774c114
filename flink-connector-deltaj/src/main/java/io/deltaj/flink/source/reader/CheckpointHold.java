package io.deltaj.flink.source.reader;

import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ReadableConfig;

import java.util.concurrent.TimeUnit;

/**
 * Delays checkpoints inside a version whose retractions come first, where a sink would commit a
 * table without the updated rows. Flink takes checkpoints only between polls, so the reader stays
 * in one poll until the version ends, but at most for half the checkpoint timeout.
 */
final class CheckpointHold {
    private final long maxHoldNanos;
    private boolean insideVersion;
    private long pollStart;

    CheckpointHold(ReadableConfig job) {
        long millis = job.get(CheckpointingOptions.CHECKPOINTING_TIMEOUT).toMillis();
        this.maxHoldNanos = TimeUnit.MILLISECONDS.toNanos(millis / 2);
    }

    void beginPoll() {
        pollStart = System.nanoTime();
    }

    /**
     * The hold begins only with a version's first row, because the sorting before it can take long.
     */
    void emitted(OutputChunk chunk, int rows) {
        insideVersion = chunk.retractsFirst() && (insideVersion || rows > 0);
    }

    void endSplit() {
        insideVersion = false;
    }

    /** Returns how much longer this poll must continue, or 0 if no checkpoint needs to be held. */
    long nanosLeft() throws InterruptedException {
        // Flink cancels a task by an interrupt, and emitting rows does not check for one.
        if (insideVersion && Thread.interrupted()) {
            throw new InterruptedException("The reader was cancelled inside a version.");
        }
        return insideVersion ? Math.max(0, maxHoldNanos - (System.nanoTime() - pollStart)) : 0;
    }
}
