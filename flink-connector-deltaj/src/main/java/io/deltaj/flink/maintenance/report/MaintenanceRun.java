package io.deltaj.flink.maintenance.report;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

import java.time.Instant;
import java.util.Map;

/**
 * An optimize or a completed vacuum, as the log records it. A vacuum has the version and time of
 * its END, and the metrics and parameters of both its commits.
 *
 * @param operation {@code OPTIMIZE} or {@code VACUUM}
 */
@PublicEvolving
public record MaintenanceRun(
        String operation,
        long version,
        Instant committedAt,
        Map<String, String> metrics,
        Map<String, String> parameters,
        @Nullable String engine) {

    @Internal
    public MaintenanceRun {}
}
