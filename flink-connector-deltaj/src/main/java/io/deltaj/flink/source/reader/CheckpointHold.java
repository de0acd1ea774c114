package io.deltaj.flink.source.reader;

import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ReadableConfig;

import java.util.concurrent.TimeUnit;

/**
 * Keeps checkpoints out of a version whose retractions come first, where a sink would commit a
 * table that lacks the updated rows. Flink takes a checkpoint only between two polls of the reader,
 * so the reader stays in one poll until the version ends, or for half the checkpoint timeout.
 */
final class CheckpointHold {
    private final long longestNanos;
    private boolean insideVersion;
    private long pollStart;

    CheckpointHold(ReadableConfig job) {
        long millis = job.get(CheckpointingOptions.CHECKPOINTING_TIMEOUT).toMillis();
        this.longestNanos = TimeUnit.MILLISECONDS.toNanos(millis / 2);
    }

    void beginPoll() {
        pollStart = System.nanoTime();
    }

    /** Sorting a version can take long, and holds nothing up until its first row has left. */
    void emitted(OutputChunk chunk, int rows) {
        insideVersion = chunk.retractsFirst() && (insideVersion || rows > 0);
    }

    void endSplit() {
        insideVersion = false;
    }

    /** Returns for how much longer this poll must go on, which is 0 outside such a version. */
    long nanosLeft() throws InterruptedException {
        // Flink cancels a task that stays in a poll by an interrupt, which emitting never notices.
        if (insideVersion && Thread.interrupted()) {
            throw new InterruptedException("The reader was cancelled inside a version.");
        }
        return insideVersion ? Math.max(0, longestNanos - (System.nanoTime() - pollStart)) : 0;
    }
}
