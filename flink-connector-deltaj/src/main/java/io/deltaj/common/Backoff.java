package io.deltaj.common;

import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Exponential backoff: the pause doubles after each failure, up to a limit. What is retried, and
 * for how long, is the caller's rule.
 */
@Internal
public record Backoff(Duration first, Duration longest) {
    /** Keeps the doubling from overflowing. */
    private static final int MAX_DOUBLINGS = 30;

    /** Returns the pause after this many failures in a row, counted from 1. */
    public long millisAfter(int failures) {
        long doubled = first.toMillis() << Math.min(failures - 1, MAX_DOUBLINGS);
        return Math.min(doubled, longest.toMillis());
    }

    /** Returns between half and all of that pause, so that clients do not retry in step. */
    public long jitteredMillisAfter(int failures) {
        long millis = millisAfter(failures);
        return ThreadLocalRandom.current().nextLong(millis / 2, millis + 1);
    }

    /** Pauses between two looks at something that is awaited. An interrupt stays set. */
    public void sleepAfter(int looks, String awaited) throws InterruptedIOException {
        try {
            Thread.sleep(millisAfter(looks));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while waiting for " + awaited + ".");
        }
    }
}
