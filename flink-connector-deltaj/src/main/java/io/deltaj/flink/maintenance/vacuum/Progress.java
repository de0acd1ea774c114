package io.deltaj.flink.maintenance.vacuum;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.time.Duration;

/** Counts the steps of a long action, and logs the count every few seconds. */
final class Progress {
    private static final Logger LOG = LoggerFactory.getLogger(Progress.class);
    private static final Duration INTERVAL = Duration.ofSeconds(10);

    private final String table;
    private final String unit;
    private long count;
    private long loggedAt = System.nanoTime();

    Progress(String table, String unit) {
        this.table = table;
        this.unit = unit;
    }

    synchronized void add(long steps) {
        count += steps;
        if (System.nanoTime() - loggedAt > INTERVAL.toNanos()) {
            loggedAt = System.nanoTime();
            LOG.info("Table {}: {} {}", table, count, unit);
        }
    }
}
