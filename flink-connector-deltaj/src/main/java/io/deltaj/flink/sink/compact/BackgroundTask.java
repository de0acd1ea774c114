package io.deltaj.flink.sink.compact;

import io.deltaj.common.Internal;
import io.deltaj.common.Threads;
import io.deltaj.storage.Location;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Work that runs on its own thread after a sink's commits, so that it can neither delay nor fail a
 * checkpoint. Every failure is counted and retried, and only closing ends the thread.
 */
@Internal
public abstract class BackgroundTask implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BackgroundTask.class);
    private static final int MAX_SKIPPED_COMMITS = 64;
    private static final int ATTEMPTS_AT_END = 3;
    private static final Duration GRACE = Duration.ofSeconds(5);

    /** A failed task runs again after this time, even if the sink commits nothing more. */
    static final Duration RETRY_PAUSE = Duration.ofSeconds(10);

    private final String name;
    private final Location table;
    private final Duration retryPause;
    private final Thread thread;
    private final AtomicLong failures = new AtomicLong();
    private volatile boolean closed;

    // Guarded by this.
    private boolean requested;
    private boolean working;
    private int commitsToSkip;

    /**
     * The number of retry pauses to wait. It is 0 after a success, and about doubles with each
     * failure.
     */
    private int backoff;

    BackgroundTask(String name, Location table, Duration retryPause) {
        this.name = name;
        this.table = table;
        this.retryPause = retryPause;
        this.thread = Threads.named("deltaj-" + name + '-' + table.name()).newThread(this::loop);
    }

    /** Does all pending work. It must terminate, and must call {@link #checkOpen} often. */
    abstract void work() throws IOException;

    /** Returns the time after which work that succeeded runs again without a request, if any. */
    Optional<Duration> pauseBeforeRepeat() {
        return Optional.empty();
    }

    /** Starts the thread, which does nothing before the first request. */
    final void startThread() {
        thread.start();
    }

    /** Requests the work after a commit, and returns at once. */
    public final synchronized void committed() {
        if (commitsToSkip > 0) {
            commitsToSkip--;
        } else {
            requested = true;
            notifyAll();
        }
    }

    /**
     * Requests the work after a job's last commit and waits for it. Failed work gets a few more
     * attempts.
     */
    public final synchronized void committedLast() throws InterruptedIOException {
        int attempts = 0;
        try {
            do {
                requested = true;
                notifyAll();
                awaitIdle();
            } while (backoff > 0 && ++attempts < ATTEMPTS_AT_END);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while waiting for the " + name + ".");
        }
    }

    /** Waits until the requested work is done or has failed. */
    final synchronized void awaitIdle() throws InterruptedException {
        while (isBusy()) {
            wait();
        }
    }

    /** Like {@link #awaitIdle()}, with a time limit. Returns false if the work is still running. */
    final synchronized boolean awaitIdle(Duration limit) throws InterruptedException {
        long deadline = System.nanoTime() + limit.toNanos();
        while (isBusy() && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return !isBusy();
    }

    private synchronized boolean isBusy() {
        return (requested || working) && !closed;
    }

    public final long failures() {
        return failures.get();
    }

    private void loop() {
        while (!closed) {
            try {
                if (awaitRequest()) {
                    work();
                    succeeded();
                }
            } catch (Throwable failure) {
                // Errors are retried too: a rewrite that ran out of heap has freed its memory.
                if (!closed) {
                    failed();
                    report(failure);
                }
            }
        }
    }

    private synchronized boolean awaitRequest() throws InterruptedException {
        working = false;
        notifyAll();
        // An interrupt that failed the last attempt must not fail the next.
        Thread.interrupted();
        Optional<Duration> pause =
                backoff > 0 ? Optional.of(retryPause.multipliedBy(backoff)) : pauseBeforeRepeat();
        long runAt = System.nanoTime() + pause.orElse(Duration.ZERO).toNanos();
        while (!requested && !closed && (pause.isEmpty() || runAt - System.nanoTime() > 0)) {
            if (pause.isEmpty()) {
                wait();
            } else {
                TimeUnit.NANOSECONDS.timedWait(this, runAt - System.nanoTime());
            }
        }
        requested = false;
        working = !closed;
        return working;
    }

    private synchronized void succeeded() {
        backoff = 0;
        commitsToSkip = 0;
    }

    /** Backs off exponentially, so that a lasting failure wastes little work. */
    private synchronized void failed() {
        failures.incrementAndGet();
        commitsToSkip = backoff;
        requested &= backoff == 0;
        backoff = Math.min(MAX_SKIPPED_COMMITS, 2 * backoff + 1);
    }

    private void report(Throwable failure) {
        try {
            LOG.warn("The {} of table {} failed, and will be tried again.", name, table, failure);
        } catch (Throwable unlogged) {
            // Logging needs memory too. The failure is counted, and the thread must go on.
        }
    }

    /** Throws to abandon the work when the sink closes. */
    final void checkOpen() throws InterruptedIOException {
        if (closed) {
            throw new InterruptedIOException("The sink is closing.");
        }
    }

    /** Abandons the work, lets a commit finish if it is quick, and waits for the thread to end. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
            notifyAll();
        }
        Threads.stop(thread, GRACE, Threads.FOREVER);
    }
}
