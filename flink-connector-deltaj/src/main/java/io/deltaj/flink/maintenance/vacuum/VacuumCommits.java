package io.deltaj.flink.maintenance.vacuum;

import io.deltaj.common.CloseableIterator;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.history.History;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** The two commits around a vacuum's deletions, in Spark's words. */
@Internal
public final class VacuumCommits {
    public static final String START = "VACUUM START";
    public static final String END = "VACUUM END";

    /** How long a START without an END counts as running. Ours repeat it before that. */
    public static final Duration LEASE = Duration.ofHours(1);

    private static final String STATUS = "status";
    private static final String FAILED = "FAILED";
    private static final String SPECIFIED = "specifiedRetentionMillis";
    private static final String DEFAULT = "defaultRetentionMillis";

    private VacuumCommits() {}

    static Operation start(Metadata metadata, @Nullable Duration specified, boolean force) {
        Operation start =
                Operation.of(START)
                        .withParameter("retentionCheckEnabled", !force)
                        .withParameter(
                                DEFAULT,
                                TableProperty.DELETED_FILE_RETENTION.get(metadata).toMillis());
        return specified == null ? start : start.withParameter(SPECIFIED, specified.toMillis());
    }

    static Operation end(boolean completed) {
        return Operation.of(END).withParameter(STATUS, completed ? "COMPLETED" : FAILED);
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

    /** Returns the START of a vacuum that may be deleting files now. */
    public static Optional<History.Entry> running(Snapshot snapshot) {
        long since = System.currentTimeMillis() - LEASE.toMillis();
        try (CloseableIterator<History.Entry> history = History.upTo(snapshot.state())) {
            while (history.hasNext()) {
                History.Entry entry = history.next();
                if (entry.timestamp() < since || entry.is(END)) {
                    break;
                } else if (entry.is(START)) {
                    return Optional.of(entry);
                }
            }
        }
        return Optional.empty();
    }
}
