package io.deltaj.flink.maintenance.vacuum;

import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.time.Duration;
import java.util.List;

/** Counts a vacuum's progress for metrics, and logs it every few seconds. Thread-safe. */
final class VacuumProgress {
    private static final Logger LOG = LoggerFactory.getLogger(VacuumProgress.class);
    private static final Duration INTERVAL = Duration.ofSeconds(10);

    private final String table;
    private long filesListed;
    private long filesToDelete;
    private long filesDeleted;
    private long bytesDeleted;
    private long loggedAt = System.nanoTime();

    VacuumProgress(String table) {
        this.table = table;
    }

    void register(MetricGroup metrics) {
        gauge(metrics, "filesListed", () -> filesListed);
        gauge(metrics, "filesToDelete", () -> filesToDelete);
        gauge(metrics, "filesDeleted", () -> filesDeleted);
        gauge(metrics, "bytesDeleted", () -> bytesDeleted);
    }

    private void gauge(MetricGroup metrics, String name, Gauge<Long> count) {
        metrics.gauge(
                name,
                (Gauge<Long>)
                        () -> {
                            synchronized (this) {
                                return count.getValue();
                            }
                        });
    }

    synchronized void listedFile() {
        filesListed++;
        logIfDue();
    }

    synchronized void planned(List<ListedFile> files) {
        filesToDelete = files.size();
        LOG.info(
                "Vacuuming {} files of {} bytes from table {}",
                files.size(),
                ListedFile.bytes(files),
                table);
    }

    synchronized void deleted(List<ListedFile> files) {
        filesDeleted += files.size();
        bytesDeleted += ListedFile.bytes(files);
        logIfDue();
    }

    private void logIfDue() {
        if (System.nanoTime() - loggedAt > INTERVAL.toNanos()) {
            loggedAt = System.nanoTime();
            LOG.info(
                    "Table {}: {} files listed, {} of {} deleted",
                    table,
                    filesListed,
                    filesDeleted,
                    filesToDelete);
        }
    }
}
