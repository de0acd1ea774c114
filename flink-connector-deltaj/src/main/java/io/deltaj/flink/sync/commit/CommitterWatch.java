package io.deltaj.flink.sync.commit;

import io.deltaj.common.Backoff;

import org.apache.flink.annotation.Internal;

import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * What a restored aggregator knows of the committers, which are restored at the same time.
 *
 * @param busy whether any of them is making restored commits
 * @param patience how long to wait for a commit while none of them is busy
 */
@Internal
public record CommitterWatch(BooleanSupplier busy, Duration patience) {
    private static final Backoff POLL = new Backoff(Duration.ofMillis(10), Duration.ofSeconds(1));

    /** Returns false if the committers have stopped, and the condition still does not hold. */
    boolean await(BooleanSupplier condition) throws InterruptedIOException {
        long idleSince = System.nanoTime();
        for (int polls = 1; !condition.getAsBoolean(); polls++) {
            if (busy.getAsBoolean()) {
                idleSince = System.nanoTime();
            } else if (System.nanoTime() - idleSince >= patience.toNanos()) {
                return condition.getAsBoolean();
            }
            POLL.sleepAfter(polls, "the commits of the restored checkpoint");
        }
        return true;
    }

    /** Waits until they have closed the tables that they altered. */
    void awaitIdle() throws InterruptedIOException {
        await(() -> !busy.getAsBoolean());
    }
}
