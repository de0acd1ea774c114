package io.deltaj.flink.data.write;

import io.deltaj.common.Threads;

import org.apache.flink.annotation.Internal;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;

/**
 * The threads and the memory with which all tables of one subtask are compacted. Its threads end
 * when nothing is scheduled, so it needs no closing.
 */
@Internal
public final class BackgroundPool {
    private static final int THREADS = 4;

    private final Shared shared;
    private final AtomicInteger busyTasks = new AtomicInteger();

    private record Shared(
            ScheduledThreadPoolExecutor threads,
            LongSupplier budget,
            LongAdder compactions,
            LongAdder failures) {}

    private BackgroundPool(Shared shared) {
        this.shared = shared;
    }

    /** Returns a pool whose threads use this many bytes of heap together. */
    public static BackgroundPool shared(LongSupplier budget) {
        return new BackgroundPool(
                new Shared(
                        Threads.idleTimer(THREADS, Threads.named("deltaj-compaction")),
                        budget,
                        new LongAdder(),
                        new LongAdder()));
    }

    /** Returns a view of the same pool with its own answer to {@link #isBusy}. */
    public BackgroundPool forOneTable() {
        return new BackgroundPool(shared);
    }

    /** Whether work that was requested through this view waits for a thread or is running. */
    public boolean isBusy() {
        return busyTasks.get() > 0;
    }

    /** Takes note that a task has become busy, or is no longer. */
    public void countBusy(boolean busy) {
        busyTasks.addAndGet(busy ? 1 : -1);
    }

    public Future<?> schedule(Runnable work, Duration delay) {
        return shared.threads.schedule(work, delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    public long budgetOfOneThread() {
        return shared.budget.getAsLong() / THREADS;
    }

    public void countCompaction() {
        shared.compactions.increment();
    }

    public void countFailure() {
        shared.failures.increment();
    }

    /** Returns the commits of all tables' compactions. */
    public long compactions() {
        return shared.compactions.sum();
    }

    /** Returns the failed attempts of all tables. */
    public long failures() {
        return shared.failures.sum();
    }
}
