package io.deltaj.benchmark;

import org.apache.flink.api.common.JobID;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** A Flink reporter through which this JVM reads the metrics of deltaj's committers. */
public final class SinkMetrics implements MetricReporterFactory, MetricReporter {
    private static final Set<String> NAMES =
            Set.of("numCommits", "lastCommitMillis", "committedVersion");
    private static final Map<String, List<Metric>> METRICS = new ConcurrentHashMap<>();

    /**
     * Adds up the subtasks. Throws unless the committer has started, which it has once a checkpoint
     * is complete.
     */
    static long read(JobID job, String name) {
        List<Metric> metrics = METRICS.get(job + name);
        if (metrics == null) {
            throw new IllegalStateException("Job " + job + " has no metric " + name);
        }
        return metrics.stream().mapToLong(SinkMetrics::valueOf).sum();
    }

    private static long valueOf(Metric metric) {
        return metric instanceof Counter counter
                ? counter.getCount()
                : ((Number) ((Gauge<?>) metric).getValue()).longValue();
    }

    @Override
    public MetricReporter createMetricReporter(Properties properties) {
        return this;
    }

    @Override
    public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
        if (NAMES.contains(name)) {
            METRICS.computeIfAbsent(
                            group.getAllVariables().get("<job_id>") + name,
                            first -> new CopyOnWriteArrayList<>())
                    .add(metric);
        }
    }

    /** Keeps the metric, since a job may end before its last commit has been read. */
    @Override
    public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

    @Override
    public void open(MetricConfig config) {}

    @Override
    public void close() {}
}
