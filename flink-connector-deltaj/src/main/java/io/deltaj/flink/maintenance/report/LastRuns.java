package io.deltaj.flink.maintenance.report;

import io.deltaj.common.CloseableIterator;
import io.deltaj.flink.maintenance.vacuum.VacuumCommits;
import io.deltaj.log.Snapshot;
import io.deltaj.log.history.History;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.TreeMap;

/** Searches the history, newest first, for the last optimize and the last completed vacuum. */
@Internal
public final class LastRuns {
    private static final String OPTIMIZE = "OPTIMIZE";

    private History.@Nullable Entry optimize;
    private History.@Nullable Entry vacuumEnd;
    private History.@Nullable Entry vacuumStart;

    private LastRuns(Snapshot snapshot, boolean wantsOptimize) {
        try (CloseableIterator<History.Entry> history = History.upTo(snapshot.state())) {
            while ((vacuumStart == null || (wantsOptimize && optimize == null))
                    && history.hasNext()) {
                History.Entry entry = history.next();
                if (optimize == null && entry.is(OPTIMIZE)) {
                    optimize = entry;
                } else if (vacuumEnd == null && VacuumCommits.isCompletedEnd(entry)) {
                    vacuumEnd = entry;
                } else if (vacuumEnd != null
                        && vacuumStart == null
                        && entry.is(VacuumCommits.START)) {
                    vacuumStart = entry;
                }
            }
        }
    }

    public static List<MaintenanceRun> of(Snapshot snapshot) {
        LastRuns last = new LastRuns(snapshot, true);
        List<MaintenanceRun> runs = new ArrayList<>();
        if (last.optimize != null) {
            runs.add(run(OPTIMIZE, last.optimize, last.optimize));
        }
        if (last.vacuumEnd != null) {
            runs.add(
                    run(
                            "VACUUM",
                            last.vacuumStart == null ? last.vacuumEnd : last.vacuumStart,
                            last.vacuumEnd));
        }
        return List.copyOf(runs);
    }

    /** Returns the last vacuum's cutoff: it deleted the files that were removed up to this time. */
    static OptionalLong vacuumedUntil(Snapshot snapshot) {
        History.Entry start = new LastRuns(snapshot, false).vacuumStart;
        if (start == null) {
            return OptionalLong.empty();
        }
        // Tombstones use the writer's clock, so prefer that to the commit file's modification time.
        long time = Objects.requireNonNullElse(start.info().timestamp(), start.timestamp());
        return VacuumCommits.retention(start.info()).stream()
                .mapToLong(period -> time - period.toMillis())
                .findFirst();
    }

    private static MaintenanceRun run(String operation, History.Entry first, History.Entry last) {
        return new MaintenanceRun(
                operation,
                last.version(),
                Instant.ofEpochMilli(last.timestamp()),
                merge(first.info().operationMetrics(), last.info().operationMetrics()),
                merge(first.info().operationParameters(), last.info().operationParameters()),
                last.info().engineInfo());
    }

    private static Map<String, String> merge(Map<String, String> first, Map<String, String> last) {
        Map<String, String> both = new TreeMap<>(first);
        both.putAll(last);
        return Collections.unmodifiableMap(both);
    }
}
