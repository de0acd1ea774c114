package io.deltaj.flink.sink;

import io.deltaj.flink.sink.commit.TableCommitter;
import io.deltaj.flink.sink.committable.WrittenTotals;

import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;

import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** The committer's Flink metrics. Another thread reads the gauges. */
@Internal
public final class CommitMetrics implements Consumer<TableCommitter.Report> {
    /** The name of a counter that writers have too. */
    static final String REJECTED = "numRecordsRejected";

    private final Counter commits;
    private final Counter rejected;
    private final Counter files;
    private final Counter rows;
    private final Counter bytes;
    private volatile long lastCommitNanos = System.nanoTime();
    private volatile long durationMillis;
    private volatile int attempts;
    private volatile long version = -1;

    /** Registers the metrics of a sink of one table. */
    static CommitMetrics ofOneTable(MetricGroup group) {
        CommitMetrics metrics = new CommitMetrics(group);
        group.gauge("committedVersion", () -> metrics.version);
        return metrics;
    }

    /** Registers the metrics that hold for any number of tables. */
    public CommitMetrics(MetricGroup group) {
        commits = group.counter("numCommits");
        rejected = group.counter(REJECTED);
        files = group.counter("numFilesCommitted");
        rows = group.counter("numRowsCommitted");
        bytes = group.counter("numBytesCommitted");
        group.gauge(
                "millisSinceLastCommit",
                () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - lastCommitNanos));
        group.gauge("lastCommitMillis", () -> durationMillis);
        group.gauge("lastCommitAttempts", () -> attempts);
    }

    @Override
    public synchronized void accept(TableCommitter.Report commit) {
        WrittenTotals totals = commit.written();
        commits.inc();
        rejected.inc(commit.rejected());
        files.inc(totals.files());
        rows.inc(totals.rows());
        bytes.inc(totals.bytes());
        version = commit.version();
        attempts = commit.attempts();
        durationMillis = commit.duration().toMillis();
        lastCommitNanos = System.nanoTime();
    }
}
