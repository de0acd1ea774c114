package io.deltaj.flink.sink.commit;

import io.deltaj.flink.sink.committable.WrittenTotals;
import io.deltaj.log.action.AddFile;

import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;

import java.util.List;
import java.util.concurrent.TimeUnit;

/** What the committer reports. Gauges are read by another thread. */
final class CommitMetrics {
    private final Counter commits;
    private final Counter files;
    private final Counter rows;
    private final Counter bytes;
    private volatile long lastCommitNanos = System.nanoTime();
    private volatile long durationMillis;
    private volatile int attempts;
    private volatile long version = -1;

    CommitMetrics(MetricGroup group) {
        commits = group.counter("numCommits");
        files = group.counter("numFilesCommitted");
        rows = group.counter("numRowsCommitted");
        bytes = group.counter("numBytesCommitted");
        group.gauge("millisSinceLastCommit", () -> millisSince(lastCommitNanos));
        group.gauge("lastCommitMillis", () -> durationMillis);
        group.gauge("lastCommitAttempts", () -> attempts);
        group.gauge("committedVersion", () -> version);
    }

    void committed(long newVersion, List<AddFile> written, int attemptsMade, long startNanos) {
        WrittenTotals totals = WrittenTotals.of(written);
        commits.inc();
        files.inc(totals.files());
        rows.inc(totals.rows());
        bytes.inc(totals.bytes());
        version = newVersion;
        attempts = attemptsMade;
        durationMillis = millisSince(startNanos);
        lastCommitNanos = System.nanoTime();
    }

    private static long millisSince(long nanos) {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - nanos);
    }
}
