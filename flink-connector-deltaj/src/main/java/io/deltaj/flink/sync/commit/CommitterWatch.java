package io.deltaj.flink.sync.commit;

import io.deltaj.common.Backoff;

import org.apache.flink.annotation.Internal;

import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** What a restored aggregator knows of the committers, which are restored at the same time. */
@Internal
public final class CommitterWatch {
    private static final Backoff POLL = new Backoff(Duration.ofMillis(10), Duration.ofSeconds(1));

    private final BooleanSupplier busy;
    private final Duration patience;
    private volatile long lastBusyNanos = System.nanoTime();

    /**
     * Starts the clock.
     *
     * @param busy whether any committer has yet to start, or to make its restored commits
     * @param patience how long to wait while none is
     */
    public CommitterWatch(BooleanSupplier busy, Duration patience) {
        this.busy = busy;
        this.patience = patience;
    }

    /** Returns false if the committers have stopped, and the condition still does not hold. */
    boolean await(BooleanSupplier condition) throws InterruptedIOException {
        for (int polls = 1; !condition.getAsBoolean(); polls++) {
            if (busy.getAsBoolean()) {
                lastBusyNanos = System.nanoTime();
            } else if (System.nanoTime() - lastBusyNanos >= patience.toNanos()) {
                return condition.getAsBoolean();
            }
            POLL.sleepAfter(polls, "the commits of the restored checkpoint");
        }
        return true;
    }

    /** Waits until they have closed the tables that they dropped. */
    void awaitIdle() throws InterruptedIOException {
        await(() -> !busy.getAsBoolean());
    }
}
