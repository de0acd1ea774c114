package io.deltaj.flink.maintenance.vacuum;

import io.deltaj.common.CloseableIterator;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.history.History;
import io.deltaj.log.history.Timeline;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** The two commits around a vacuum's deletions, with Spark's operation and parameter names. */
@Internal
public final class VacuumCommits {
    public static final String START = "VACUUM START";
    public static final String END = "VACUUM END";

    /**
     * How long a START without an END counts as running. deltaj's vacuum commits another START
     * before the lease expires.
     */
    public static final Duration LEASE = Duration.ofHours(1);

    /** Pairs a START with its END, since vacuums may overlap. Spark has no such parameter. */
    private static final String RUN = "runId";

    private static final String STATUS = "status";
    private static final String FAILED = "FAILED";
    private static final String SPECIFIED = "specifiedRetentionMillis";
    private static final String DEFAULT = "defaultRetentionMillis";

    private VacuumCommits() {}

    static Operation start(Metadata metadata, @Nullable Duration specified, boolean force) {
        Operation start =
                Operation.of(START)
                        .withParameter(RUN, UUID.randomUUID().toString())
                        .withParameter("retentionCheckEnabled", !force)
                        .withParameter(
                                DEFAULT,
                                TableProperty.DELETED_FILE_RETENTION.get(metadata).toMillis());
        return specified == null ? start : start.withParameter(SPECIFIED, specified.toMillis());
    }

    static Operation end(Operation start, boolean completed) {
        return Operation.of(END)
                .withParameter(RUN, run(start.parameters()))
                .withParameter(STATUS, completed ? "COMPLETED" : FAILED);
    }

    public static boolean isCompletedEnd(History.Entry entry) {
        return entry.is(END) && !FAILED.equals(entry.info().operationParameters().get(STATUS));
    }

    /** Returns the retention that a START commit records. */
    public static Optional<Duration> retention(CommitInfo start) {
        Map<String, String> parameters = start.operationParameters();
        return Optional.ofNullable(parameters.getOrDefault(SPECIFIED, parameters.get(DEFAULT)))
                .filter(millis -> millis.matches("\\d{1,18}"))
                .map(millis -> Duration.ofMillis(Long.parseLong(millis)));
    }

    /**
     * Returns the START of a vacuum that blocks restoring a version. A START blocks if no END
     * follows it. It also blocks if only other runs' ENDs follow it and its retention does not
     * cover the version: that vacuum may have died, or may still be deleting.
     */
    public static Optional<History.Entry> running(Snapshot snapshot, long version) {
        long since = System.currentTimeMillis() - LEASE.toMillis();
        Set<String> ended = new HashSet<>();
        try (CloseableIterator<History.Entry> history = History.upTo(snapshot.state())) {
            while (history.hasNext()) {
                History.Entry entry = history.next();
                String run = run(entry.info().operationParameters());
                if (entry.timestamp() < since) {
                    break;
                } else if (entry.is(END)) {
                    ended.add(run);
                } else if (entry.is(START)
                        && !ended.contains(run)
                        && (ended.isEmpty() || !retains(entry, version, snapshot))) {
                    return Optional.of(entry);
                }
            }
        }
        return Optional.empty();
    }

    /** A vacuum fixes its cutoff before it commits START, so the real cutoff is never later. */
    private static boolean retains(History.Entry start, long version, Snapshot snapshot) {
        long cutoff = start.timestamp() - retention(start.info()).orElse(Duration.ZERO).toMillis();
        return version >= new Timeline(snapshot.state()).lastAtOrBefore(cutoff);
    }

    private static String run(Map<String, String> parameters) {
        return parameters.getOrDefault(RUN, "");
    }
}
