package io.deltaj.flink.sink.compact;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.compact.Compaction.Round;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;

import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Compacts a table on a thread of its own, as just another optimistic writer: it has no state, and
 * neither its work nor its failures reach a checkpoint.
 */
@Internal
public final class BackgroundCompactor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BackgroundCompactor.class);
    private static final int MAX_SKIPPED_COMMITS = 64;
    private static final long GRACE_MILLIS = 5000;

    private final DeltaLog log;
    private final Compaction compaction;
    private final Thread thread;
    private final AtomicLong commits = new AtomicLong();
    private final AtomicLong failures = new AtomicLong();
    private volatile boolean closed;

    // Guarded by this.
    private boolean requested;
    private boolean working;
    private int commitsToSkip;
    private int nextSkip;

    private BackgroundCompactor(DeltaLog log, TableOptions options, WriterResources resources) {
        this.log = log;
        this.compaction = new Compaction(log, options, resources, rows -> checkOpen());
        this.thread = new Thread(this::work, "deltaj-compaction-" + log.root().name());
        thread.setDaemon(true);
    }

    /** Whether a sink with these options should compact this table. */
    public static boolean isEnabled(TableOptions options, Metadata metadata, boolean keyed) {
        return options.find(DeltaOptions.SINK_AUTO_COMPACT)
                .orElseGet(
                        () ->
                                keyed
                                        || TableProperty.AUTO_COMPACT.get(
                                                options.location().toString(),
                                                metadata.configuration()));
    }

    /** Starts the thread, which does nothing before the first {@link #committed}. */
    public static BackgroundCompactor start(
            DeltaLog log, TableOptions options, WriterResources resources) {
        BackgroundCompactor compactor = new BackgroundCompactor(log, options, resources);
        compactor.thread.start();
        return compactor;
    }

    /** Tells of a new version, and returns at once. */
    public synchronized void committed() {
        if (commitsToSkip > 0) {
            commitsToSkip--;
        } else {
            requested = true;
            notifyAll();
        }
    }

    /** Waits until nothing is due, or compaction has failed. */
    public synchronized void awaitIdle() throws InterruptedException {
        while ((requested || working) && !closed) {
            wait();
        }
    }

    /** Returns how many files were due at the last look. */
    public long backlogFiles() {
        return compaction.backlogFiles();
    }

    public long commits() {
        return commits.get();
    }

    public long failures() {
        return failures.get();
    }

    private void work() {
        try {
            while (awaitRequest()) {
                compact();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            stop();
        }
    }

    private synchronized boolean awaitRequest() throws InterruptedException {
        working = false;
        notifyAll();
        while (!requested && !closed) {
            wait();
        }
        requested = false;
        working = !closed;
        return working;
    }

    private void compact() {
        try {
            Round round;
            do {
                round = compaction.runRound();
                commits.addAndGet(round == Round.COMMITTED ? 1 : 0);
            } while (round != Round.NOTHING_DUE && !closed);
            succeeded();
        } catch (IOException | RuntimeException e) {
            if (!closed) {
                failed();
                LOG.warn("Compaction of table {} failed, and will be tried again.", log.root(), e);
            }
        }
    }

    private synchronized void succeeded() {
        nextSkip = 0;
    }

    /** A failure that lasts is retried ever more rarely, so that it wastes little. */
    private synchronized void failed() {
        failures.incrementAndGet();
        commitsToSkip = nextSkip;
        requested &= nextSkip == 0;
        nextSkip = Math.min(MAX_SKIPPED_COMMITS, 2 * nextSkip + 1);
    }

    private void checkOpen() throws InterruptedIOException {
        if (closed) {
            throw new InterruptedIOException("The sink is closing.");
        }
    }

    private synchronized void stop() {
        closed = true;
        notifyAll();
    }

    /** Abandons a rewrite, lets a commit finish if it is quick, and waits for the thread to end. */
    @Override
    public void close() {
        stop();
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join(GRACE_MILLIS);
            } catch (InterruptedException e) {
                interrupted = true;
            }
            thread.interrupt();
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
