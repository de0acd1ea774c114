package io.deltaj.log.upkeep;

import io.deltaj.common.Internal;
import io.deltaj.common.Threads;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.replay.LatestState;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Runs one log's checksums, checkpoints and cleanup on a thread that exists only while there is
 * work. It is not a daemon thread, so a short program that commits and exits still writes its
 * checkpoints.
 */
@Internal
public final class BackgroundUpkeep {
    private static final String THREAD_NAME = "deltaj-log-upkeep";

    private static final Logger LOG = LoggerFactory.getLogger(BackgroundUpkeep.class);
    private static final Duration CANCEL_WAIT = Duration.ofSeconds(10);

    /**
     * Tables that are committed together are due for their checkpoints together, and each takes
     * memory.
     */
    private static final Semaphore AT_ONCE = new Semaphore(32);

    /** A store that hangs must not stop the upkeep of the tables on other stores. */
    private static final Duration MAX_WAIT_FOR_OTHERS = Duration.ofMinutes(1);

    private final LogDirectory log;
    private final PostCommitTasks tasks;
    private final Queue<Long> pending = new ArrayDeque<>();
    private @Nullable Thread thread;
    private boolean working;
    private volatile long newestVersion = -1;

    public BackgroundUpkeep(LogDirectory log, LatestState latest) {
        this.log = log;
        this.tasks = new PostCommitTasks(log, latest);
    }

    public synchronized void afterCommit(long version) {
        pending.add(version);
        newestVersion = version;
        if (!working) {
            try {
                Thread started = new Thread(this::work, THREAD_NAME);
                started.setDaemon(false);
                started.start();
                thread = started;
                working = true;
            } catch (OutOfMemoryError e) {
                LOG.warn(
                        "Cannot start the thread that writes the checkpoints of table {}",
                        log.root(),
                        e);
            }
        }
    }

    private void work() {
        for (Long version = take(); version != null; version = take()) {
            try {
                runTasks(version);
            } catch (Exception | LinkageError | VirtualMachineError e) {
                tasks.reset();
                LOG.warn(
                        "Version {} of table {} is committed, but its checksum, checkpoint or log"
                                + " cleanup failed. A later commit will catch up.",
                        version,
                        log.root(),
                        e);
            }
        }
    }

    private void runTasks(long version) throws IOException, InterruptedException {
        boolean permitted = AT_ONCE.tryAcquire(MAX_WAIT_FOR_OTHERS.toSeconds(), TimeUnit.SECONDS);
        try {
            tasks.afterCommit(version, newestVersion);
        } finally {
            if (permitted) {
                AT_ONCE.release();
            }
        }
    }

    private synchronized @Nullable Long take() {
        Long version = pending.poll();
        working = version != null;
        return version;
    }

    /**
     * Waits for the pending work. An interrupt cancels the work, and the interrupt flag stays set.
     */
    public void await() {
        Thread running;
        synchronized (this) {
            running = thread;
        }
        try {
            if (running != null) {
                running.join();
            }
        } catch (InterruptedException e) {
            cancel();
            Thread.currentThread().interrupt();
        }
    }

    private void cancel() {
        Thread running;
        synchronized (this) {
            pending.clear();
            running = thread;
        }
        if (running != null) {
            Threads.stop(running, Duration.ZERO, CANCEL_WAIT);
        }
    }
}
