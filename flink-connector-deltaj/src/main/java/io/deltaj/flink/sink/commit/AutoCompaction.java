package io.deltaj.flink.sink.commit;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.compact.BackgroundCompactor;
import io.deltaj.flink.sink.compact.BackgroundRepair;
import io.deltaj.flink.sink.compact.BackgroundTask;
import io.deltaj.flink.sink.mode.CommitAttempt;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;

import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

import java.util.function.ToLongFunction;

/**
 * Runs the background work that follows a commit: the repair of misspelled paths, and compaction if
 * {@code sink.auto-compact} is on. The table may change while the job runs, so each thread starts
 * at the first need.
 */
final class AutoCompaction implements AutoCloseable {
    private final SinkSpec spec;
    private final DeltaLog log;
    private final WriterResources resources;
    private volatile @Nullable BackgroundCompactor compactor;
    private volatile @Nullable BackgroundRepair repair;

    AutoCompaction(SinkSpec spec, DeltaLog log, WriterResources resources, MetricGroup metrics) {
        this.spec = spec;
        this.log = log;
        this.resources = resources;
        metrics.gauge("compactionBacklogFiles", () -> read(BackgroundCompactor::backlogFiles));
        metrics.gauge("numCompactions", () -> read(BackgroundCompactor::commits));
        metrics.gauge("numCompactionFailures", () -> failures(compactor) + failures(repair));
    }

    /**
     * Starts the repair without waiting for a commit, which an idle stream never makes. A statement
     * must commit first, because moving its files would be a conflict.
     */
    void opened() {
        if (!spec.mode().commitsOnceAtEnd()) {
            Snapshot table = log.update();
            if (table.exists() && BackgroundRepair.mayBeNeeded(table.getMetadata())) {
                repair().committed();
            }
        }
    }

    /** Returns at once in a stream. A job's only commit is its only chance, so there it waits. */
    void committed(CommitAttempt commit) throws InterruptedException {
        if (BackgroundRepair.mayBeNeeded(commit.metadata())) {
            request(repair(), commit);
        }
        if (BackgroundCompactor.isEnabled(
                spec.options(), commit.metadata(), spec.mode().isKeyed())) {
            request(compactor(), commit);
        }
    }

    private static void request(BackgroundTask task, CommitAttempt commit)
            throws InterruptedException {
        if (commit.streaming()) {
            task.committed();
        } else {
            task.committedLast();
        }
    }

    private BackgroundRepair repair() {
        BackgroundRepair running = repair;
        if (running == null) {
            running = BackgroundRepair.start(log);
            repair = running;
        }
        return running;
    }

    private BackgroundCompactor compactor() {
        BackgroundCompactor running = compactor;
        if (running == null) {
            running = BackgroundCompactor.start(log, spec.options(), resources);
            compactor = running;
        }
        return running;
    }

    private static long failures(@Nullable BackgroundTask task) {
        return task == null ? 0 : task.failures();
    }

    private long read(ToLongFunction<BackgroundCompactor> figure) {
        BackgroundCompactor running = compactor;
        return running == null ? 0 : figure.applyAsLong(running);
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(compactor, repair);
    }
}
