package io.deltaj.common;

import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/**
 * Starts and stops deltaj's background threads.
 *
 * <p>Flink interrupts a task to cancel it, and the task then closes its files. So stopping waits
 * even if the caller is interrupted, and leaves the caller's interrupt flag set.
 */
@Internal
public final class Threads {
    /** A wait without a limit, for threads that must end before the caller may go on. */
    public static final Duration FOREVER = Duration.ofNanos(Long.MAX_VALUE);

    private Threads() {}

    /** Returns a factory of daemon threads with this name. */
    public static ThreadFactory named(String name) {
        return task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    /** Interrupts the running tasks, drops the queued ones, and waits for the threads to end. */
    public static void stop(ExecutorService threads, Duration wait) {
        stop(threads, Duration.ZERO, wait);
    }

    /**
     * Lets the tasks finish for a grace period, then interrupts them and waits for the threads to
     * end. An interrupt of the caller ends the grace period.
     */
    public static void stop(ExecutorService threads, Duration grace, Duration wait) {
        boolean interrupted = false;
        threads.shutdown();
        try {
            threads.awaitTermination(grace.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            interrupted = true;
        }
        long start = System.nanoTime();
        long left = wait.toNanos();
        do {
            threads.shutdownNow();
            try {
                // Some storage clients swallow an interrupt, so it is repeated every second.
                threads.awaitTermination(
                        Math.min(left, TimeUnit.SECONDS.toNanos(1)), TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                interrupted = true;
            }
            left = wait.toNanos() - (System.nanoTime() - start);
        } while (left > 0 && !threads.isTerminated());
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
