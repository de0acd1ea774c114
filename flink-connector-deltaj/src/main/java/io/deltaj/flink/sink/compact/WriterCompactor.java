package io.deltaj.flink.sink.compact;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;

import org.apache.flink.annotation.Internal;

import java.io.InterruptedIOException;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * Compacts one writer's {@linkplain WriterShare share} of a table, beside that writer and within
 * its memory budget. It reads the log at the first barrier, and then only {@linkplain CommitWatch
 * after a flush}.
 */
@Internal
public final class WriterCompactor implements AutoCloseable {
    private static final int BUDGET_DIVISOR = 4;

    private final CommitWatch watch;
    private final WriterResources all;
    private final WriterShare share;
    private final BackgroundCompactor compactor;
    private boolean started;

    /** Starts no thread before the first barrier, so it need not be closed until then. */
    public WriterCompactor(
            DeltaLog log, TableOptions options, WriterResources resources, int index, int writers) {
        this.all = resources;
        this.share =
                new WriterShare(CompactionPolicy.of(options), index, writers, System::nanoTime);
        this.watch =
                resources.background() == null ? new CommitWatch() : CommitWatch.ofManyTables();
        WriterResources own = resources.divide(BUDGET_DIVISOR);
        this.compactor =
                new BackgroundCompactor(
                        log, options, own, share, watch, BackgroundTask.RETRY_PAUSE);
    }

    /**
     * Returns what is left for the writer, which is less while files are being rewritten, unless a
     * pool has the memory for that.
     */
    public WriterResources writerResources() {
        if (all.background() != null) {
            return all;
        }
        return all.withBudget(
                () -> {
                    long budget = all.memoryBudget();
                    return compactor.isRewriting() ? budget - budget / BUDGET_DIVISOR : budget;
                });
    }

    /** Called at a barrier at which the writer has something to commit. It returns at once. */
    public void flushed(List<AddFile> files) {
        share.flushed();
        watch.flushed(files);
        look();
    }

    /** Called at any other barrier. It returns at once. */
    public void idle() {
        if (watch.renew() || !started) {
            look();
        }
    }

    /**
     * Waits for the work that is due, unless this job has compacted before. Otherwise the files of
     * a series of short jobs would pile up.
     */
    public void inputEnded() throws InterruptedIOException {
        if (compactor.commits() == 0) {
            compactor.committedLast();
        }
    }

    private void look() {
        started = true;
        compactor.committed();
    }

    /** Returns the gauges by metric name. */
    public Map<String, LongSupplier> gauges() {
        return BackgroundCompactor.gauges(() -> compactor, () -> 0);
    }

    /** Abandons a rewrite and deletes its files. */
    @Override
    public void close() {
        compactor.close();
    }
}
