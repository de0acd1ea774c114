package io.deltaj.flink.sink.compact;

import io.deltaj.common.Internal;
import io.deltaj.common.Threads;
import io.deltaj.flink.data.write.BackgroundPool;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Work that runs on another thread after a sink's commits, so that it can neither delay nor fail a
 * checkpoint. Every failure is counted and retried, until the task is closed. The thread is its
 * own, or one of a {@link BackgroundPool}.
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
    private final @Nullable BackgroundPool pool;
    private final AtomicLong failures = new AtomicLong();
    private volatile boolean closed;

    // Guarded by this.
    private boolean requested;
    private boolean countedBusy;
    private @Nullable Thread worker;
    private @Nullable Future<?> next;
    private @Nullable ScheduledExecutorService ownExecutor;
    private @Nullable Thread ownThread;

    /** Tells the latest scheduled run from those that it has replaced. */
    private long runNumber;

    private int commitsToSkip;

    /**
     * The number of retry pauses to wait. It is 0 after a success, and about doubles with each
     * failure.
     */
    private int backoff;

    BackgroundTask(
            String name, Location table, Duration retryPause, @Nullable BackgroundPool pool) {
        this.name = name;
        this.table = table;
        this.retryPause = retryPause;
        this.pool = pool;
    }

    /** Does all pending work. It must terminate, and must call {@link #checkOpen} often. */
    abstract void work() throws IOException;

    /** Returns the time after which work that succeeded runs again without a request, if any. */
    Optional<Duration> pauseBeforeRepeat() {
        return Optional.empty();
    }

    /** Requests the work after a commit, and returns at once. */
    public final synchronized void committed() {
        if (commitsToSkip > 0) {
            commitsToSkip--;
        } else {
            request();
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
                request();
                awaitIdle();
            } while (backoff > 0 && ++attempts < ATTEMPTS_AT_END);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while waiting for the " + name + ".");
        }
    }

    /** Waits until the requested work is done or has failed. */
    public final synchronized void awaitIdle() throws InterruptedException {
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
        return (requested || worker != null) && !closed;
    }

    public final long failures() {
        return failures.get();
    }

    /** A run that waits for a thread keeps its place in the queue. */
    private synchronized void request() {
        boolean waits = requested && next != null && !next.isDone();
        requested = true;
        if (worker == null && !waits) {
            scheduleNext();
        }
    }

    /** Replaces the scheduled run. The work must not be running. */
    private synchronized void scheduleNext() {
        busyMayHaveChanged();
        if (closed) {
            return;
        }
        if (next != null) {
            next.cancel(false);
        }
        long number = ++runNumber;
        next = pauseBeforeNext().map(pause -> schedule(() -> run(number), pause)).orElse(null);
    }

    private synchronized Optional<Duration> pauseBeforeNext() {
        if (requested) {
            return Optional.of(Duration.ZERO);
        }
        return backoff > 0 ? Optional.of(retryPause.multipliedBy(backoff)) : pauseBeforeRepeat();
    }

    private synchronized Future<?> schedule(Runnable run, Duration pause) {
        if (pool != null) {
            return pool.schedule(run, pause);
        }
        if (ownExecutor == null) {
            ownExecutor = Executors.newSingleThreadScheduledExecutor(this::newOwnThread);
        }
        return ownExecutor.schedule(run, pause.toNanos(), TimeUnit.NANOSECONDS);
    }

    private synchronized Thread newOwnThread(Runnable body) {
        ownThread = Threads.named("deltaj-" + name + '-' + table.name()).newThread(body);
        return ownThread;
    }

    private synchronized void busyMayHaveChanged() {
        if (pool != null && countedBusy != isBusy()) {
            countedBusy = !countedBusy;
            pool.countBusy(countedBusy);
        }
        notifyAll();
    }

    private void run(long number) {
        if (!begin(number)) {
            return;
        }
        try {
            work();
            succeeded();
        } catch (Throwable failure) {
            // Errors are retried too: a rewrite that ran out of heap has freed its memory.
            if (!closed) {
                failed();
                report(failure);
            }
        } finally {
            end();
        }
    }

    private synchronized boolean begin(long number) {
        if (closed || number != runNumber) {
            return false;
        }
        requested = false;
        worker = Thread.currentThread();
        busyMayHaveChanged();
        return true;
    }

    private synchronized void end() {
        worker = null;
        // An interrupt of this run must not fail the thread's next.
        Thread.interrupted();
        scheduleNext();
    }

    private synchronized void succeeded() {
        backoff = 0;
        commitsToSkip = 0;
    }

    /** Backs off exponentially, so that a lasting failure wastes little work. */
    private synchronized void failed() {
        failures.incrementAndGet();
        if (pool != null) {
            pool.countFailure();
        }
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

    /** Abandons the work, lets a commit finish if it is quick, and waits until nothing runs. */
    @Override
    public void close() {
        Thread own;
        synchronized (this) {
            closed = true;
            busyMayHaveChanged();
            if (next != null) {
                next.cancel(false);
            }
            if (ownExecutor != null) {
                ownExecutor.shutdown();
            }
            own = ownThread;
        }
        if (own != null) {
            Threads.stop(own, GRACE, Threads.FOREVER);
        } else {
            Threads.stop(this::interruptWorker, this::awaitWorker, GRACE, Threads.FOREVER);
        }
    }

    private synchronized void interruptWorker() {
        if (worker != null) {
            worker.interrupt();
        }
    }

    private synchronized boolean awaitWorker(long nanos) throws InterruptedException {
        long deadline = System.nanoTime() + nanos;
        while (worker != null && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return worker == null;
    }
}
