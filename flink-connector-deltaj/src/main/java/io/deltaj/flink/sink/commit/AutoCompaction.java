package io.deltaj.flink.sink.commit;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.compact.BackgroundCompactor;
import io.deltaj.flink.sink.mode.CommitAttempt;
import io.deltaj.flink.sink.plan.SinkSpec;
import io.deltaj.log.DeltaLog;

import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

import java.util.function.ToLongFunction;

/**
 * Runs the compactor after each commit for which {@code sink.auto-compact} is on. A table property
 * may switch it on or off while the job runs, so its thread starts at the first need.
 */
final class AutoCompaction implements AutoCloseable {
    private final SinkSpec spec;
    private final DeltaLog log;
    private final WriterResources resources;
    private volatile @Nullable BackgroundCompactor compactor;

    AutoCompaction(SinkSpec spec, DeltaLog log, WriterResources resources, MetricGroup metrics) {
        this.spec = spec;
        this.log = log;
        this.resources = resources;
        metrics.gauge("compactionBacklogFiles", () -> read(BackgroundCompactor::backlogFiles));
        metrics.gauge("numCompactions", () -> read(BackgroundCompactor::commits));
        metrics.gauge("numCompactionFailures", () -> read(BackgroundCompactor::failures));
    }

    /** Returns at once in a stream. A job's only commit is its only chance, so there it waits. */
    void committed(CommitAttempt commit) throws InterruptedException {
        if (!BackgroundCompactor.isEnabled(spec.options(), commit.metadata(), spec.keyed())) {
            return;
        }
        BackgroundCompactor running = compactor;
        if (running == null) {
            running = BackgroundCompactor.start(log, spec.options(), resources);
            compactor = running;
        }
        running.committed();
        if (!commit.streaming()) {
            running.awaitIdle();
        }
    }

    private long read(ToLongFunction<BackgroundCompactor> figure) {
        BackgroundCompactor running = compactor;
        return running == null ? 0 : figure.applyAsLong(running);
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(compactor);
    }
}
