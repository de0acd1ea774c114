package io.deltaj.flink.sink.commit;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.compact.BackgroundCompactor;
import io.deltaj.flink.sink.compact.BackgroundRepair;
import io.deltaj.flink.sink.compact.BackgroundTask;
import io.deltaj.flink.sink.mode.CommitAttempt;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;

import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

import java.io.InterruptedIOException;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * Runs the work that follows a commit: the repair of misspelled paths, and compaction if {@code
 * sink.auto-compact} is on, unless the job is a stream of upserts, whose writers compact. Each
 * thread starts when it is first needed, because the table may change while the job runs.
 */
final class BackgroundWork implements AutoCloseable {
    private final SinkSpec spec;
    private final DeltaLog log;
    private final WriterResources resources;
    private volatile @Nullable BackgroundCompactor compactor;
    private volatile @Nullable BackgroundRepair repair;

    BackgroundWork(SinkSpec spec, DeltaLog log, WriterResources resources) {
        this.spec = spec;
        this.log = log;
        this.resources = resources;
    }

    Map<String, LongSupplier> gauges() {
        return BackgroundCompactor.gauges(
                () -> compactor,
                () -> {
                    BackgroundRepair running = repair;
                    return running == null ? 0 : running.failures();
                });
    }

    /**
     * Starts the repair before the first commit, because an idle stream never commits. A statement
     * must commit first: a repair moves files, which would conflict with it.
     */
    void start() {
        if (!spec.mode().commitsOnceAtEnd()) {
            Snapshot table = log.update();
            if (table.exists() && BackgroundRepair.mayBeNeeded(table.getMetadata())) {
                repair().committed();
            }
        }
    }

    /** Returns at once in a stream. After a job's only commit it waits, since the job then ends. */
    void afterCommit(CommitAttempt commit) throws InterruptedIOException {
        if (BackgroundRepair.mayBeNeeded(commit.metadata())) {
            request(repair(), commit);
        }
        boolean keyed = spec.mode().isKeyed();
        if (!(keyed && commit.streaming())
                && BackgroundCompactor.isEnabled(spec.options(), commit.metadata(), keyed)) {
            request(compactor(), commit);
        }
    }

    private static void request(BackgroundTask task, CommitAttempt commit)
            throws InterruptedIOException {
        if (commit.streaming()) {
            task.committed();
            return;
        }
        task.committedLast();
    }

    private BackgroundRepair repair() {
        BackgroundRepair running = repair;
        if (running == null) {
            running = BackgroundRepair.start(log, resources.background());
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

    void awaitIdle() throws InterruptedException {
        BackgroundCompactor running = compactor;
        if (running != null) {
            running.awaitIdle();
        }
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(compactor, repair);
    }
}
