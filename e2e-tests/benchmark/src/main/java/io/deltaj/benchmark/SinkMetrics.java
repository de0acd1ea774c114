package io.deltaj.benchmark;

import org.apache.flink.api.common.JobID;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A Flink reporter through which this JVM reads the metrics of deltaj's committers. */
public final class SinkMetrics implements MetricReporterFactory, MetricReporter {
    private static final Set<String> NAMES =
            Set.of("numCommits", "lastCommitMillis", "committedVersion");
    private static final Map<String, Metric> METRICS = new ConcurrentHashMap<>();

    /** Throws unless the committer has started, which it has once a checkpoint is complete. */
    static long read(JobID job, String name) {
        Metric metric = METRICS.get(job + name);
        if (metric == null) {
            throw new IllegalStateException("Job " + job + " has no metric " + name);
        }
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
            METRICS.put(group.getAllVariables().get("<job_id>") + name, metric);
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
