package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.offset.Cursor;

import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.groups.SplitEnumeratorMetricGroup;

import java.util.concurrent.TimeUnit;

/**
 * The enumerator's gauges. After a global failover Flink makes a new enumerator but keeps the first
 * one's gauges, so these belong to the source and serve each enumerator in turn.
 */
@Internal
public final class EnumeratorMetrics {
    private volatile Figures now = new Figures(-1, -1, 0, 0, 0, System.nanoTime());

    private record Figures(
            long current, long latest, long behind, long files, long bytes, long polledAt) {}

    void register(SplitEnumeratorMetricGroup group) {
        group.gauge("currentVersion", () -> now.current());
        group.gauge("latestVersion", () -> now.latest());
        group.gauge("versionsBehind", () -> now.behind());
        group.gauge("pendingFiles", () -> now.files());
        group.gauge("pendingBytes", () -> now.bytes());
        group.gauge(
                "millisSinceLastPoll",
                () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - now.polledAt()));
        group.setUnassignedSplitsGauge(() -> now.files());
    }

    void update(Cursor oldest, SplitQueue queue, SplitDiscovery discovery) {
        long latest = discovery.latestVersion();
        now =
                new Figures(
                        oldest.lastCompleteVersion(),
                        latest,
                        Math.max(0, latest - oldest.version() + 1),
                        queue.files(),
                        queue.bytes(),
                        discovery.polledAt());
    }
}
