package io.deltaj.testing;

import java.time.Duration;
import java.util.concurrent.Callable;

/** Waits for a condition, so that no test depends on the machine's speed. */
public final class Await {
    private static final Duration LIMIT = Duration.ofSeconds(90);

    private Await() {}

    /** Code with assertions. */
    public interface Check {
        void run() throws Exception;
    }

    public static void until(String what, Callable<Boolean> condition) {
        untilAsserted(
                () -> {
                    if (!condition.call()) {
                        throw new AssertionError("Waited in vain until " + what);
                    }
                });
    }

    /** Repeats a check until its assertions hold. Any other exception ends the wait at once. */
    public static void untilAsserted(Check check) {
        long deadline = System.nanoTime() + LIMIT.toNanos();
        try {
            for (long pause = 5; ; pause = Math.min(pause * 2, 200)) {
                try {
                    check.run();
                    return;
                } catch (AssertionError notYet) {
                    if (System.nanoTime() > deadline) {
                        throw notYet;
                    }
                }
                Thread.sleep(pause);
            }
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
