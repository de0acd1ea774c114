package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.offset.ReadCursor;

import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.groups.SplitEnumeratorMetricGroup;

import java.util.concurrent.TimeUnit;

/**
 * The enumerator's gauges. After a global failover Flink creates a new enumerator but keeps the
 * first one's gauges, so the source owns this object and passes it to each enumerator.
 */
@Internal
public final class EnumeratorMetrics {
    private volatile GaugeValues values = new GaugeValues(-1, -1, 0, 0, 0, System.nanoTime());

    private record GaugeValues(
            long current, long latest, long behind, long files, long bytes, long polledAt) {}

    void register(SplitEnumeratorMetricGroup group) {
        group.gauge("currentVersion", () -> values.current());
        group.gauge("latestVersion", () -> values.latest());
        group.gauge("versionsBehind", () -> values.behind());
        group.gauge("pendingFiles", () -> values.files());
        group.gauge("pendingBytes", () -> values.bytes());
        group.gauge(
                "millisSinceLastPoll",
                () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - values.polledAt()));
        group.setUnassignedSplitsGauge(() -> values.files());
    }

    void update(ReadCursor oldest, SplitQueue queue, SplitDiscovery discovery) {
        long latest = discovery.latestVersion();
        values =
                new GaugeValues(
                        oldest.lastCompleteVersion(),
                        latest,
                        Math.max(0, latest - oldest.version() + 1),
                        queue.files(),
                        queue.bytes(),
                        discovery.polledAt());
    }
}
