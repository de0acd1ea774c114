package io.deltaj.common;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Starts and stops deltaj's background threads.
 *
 * <p>Flink interrupts a task to cancel it, and the task then closes its files. So stopping waits
 * even if the caller is interrupted, and leaves the caller's interrupt flag set.
 */
@Internal
public final class Threads {
    /** A wait without a limit, for threads that must end before the caller may go on. */
    public static final Duration FOREVER = Duration.ofDays(36_500);

    private Threads() {}

    /** Returns a factory of daemon threads with this name. */
    public static ThreadFactory named(String name) {
        return task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    /**
     * Returns a timer that needs no shutdown. Its thread ends when nothing is scheduled, so it
     * cannot keep a finished job's classes loaded.
     */
    public static ScheduledExecutorService idleTimer(String name) {
        return idleTimer(1, shared(name));
    }

    /** Like {@link #idleTimer(String)}, with several threads. */
    public static ScheduledThreadPoolExecutor idleTimer(int threads, ThreadFactory factory) {
        ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(threads, factory);
        timer.setRemoveOnCancelPolicy(true);
        timer.setKeepAliveTime(1, SECONDS);
        timer.allowCoreThreadTimeOut(true);
        return timer;
    }

    /**
     * Returns a pool that runs each task at once. Like {@link #idleTimer}, it needs no shutdown.
     */
    public static ExecutorService idlePool(String name) {
        return new ThreadPoolExecutor(
                0, Integer.MAX_VALUE, 1, SECONDS, new SynchronousQueue<>(), shared(name));
    }

    /** Returns a factory of threads that serve many jobs, and so keep no job's class loader. */
    private static ThreadFactory shared(String name) {
        return task -> {
            Thread thread = named(name).newThread(task);
            thread.setContextClassLoader(Threads.class.getClassLoader());
            return thread;
        };
    }

    /** Waits for a task's result, and throws its failure as it is. */
    public static <T> T await(Future<T> task) throws IOException {
        try {
            return task.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while waiting for a background task");
        } catch (ExecutionException e) {
            if (e.getCause() instanceof IOException failure) {
                throw failure;
            } else if (e.getCause() instanceof RuntimeException failure) {
                throw failure;
            } else if (e.getCause() instanceof Error failure) {
                throw failure;
            }
            throw new IOException(e);
        }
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
        threads.shutdown();
        stop(
                threads::shutdownNow,
                nanos -> threads.awaitTermination(nanos, NANOSECONDS),
                grace,
                wait);
    }

    /** Stops one thread in the same way. */
    public static void stop(Thread thread, Duration grace, Duration wait) {
        Termination end =
                nanos -> {
                    NANOSECONDS.timedJoin(thread, nanos);
                    return !thread.isAlive();
                };
        stop(thread::interrupt, end, grace, wait);
    }

    /** Stops any work in the same way. */
    public static void stop(Runnable interrupt, Termination end, Duration grace, Duration wait) {
        boolean callerInterrupted = false;
        long start = System.nanoTime();
        long pause = grace.toNanos();
        while (true) {
            try {
                if (end.await(pause)) {
                    break;
                }
            } catch (InterruptedException e) {
                callerInterrupted = true;
            }
            // Some storage clients swallow an interrupt, so it is repeated every second.
            interrupt.run();
            Duration left = wait.plus(grace).minusNanos(System.nanoTime() - start);
            if (left.isNegative()) {
                break;
            }
            pause = Math.min(left.toNanos(), SECONDS.toNanos(1));
        }
        if (callerInterrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** The end of some work. */
    public interface Termination {
        /** Waits at most this long, and returns whether the threads have ended. */
        boolean await(long nanos) throws InterruptedException;
    }
}
