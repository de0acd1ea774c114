package io.deltaj.flink.sync.debezium;

import io.deltaj.flink.sync.event.SourceTable;

import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.Map;

/**
 * Tells the events that Debezium sends after it has gone back to its last offset. It sends in the
 * log's order, so such an event lies before one that was sent earlier. One that only took a slower
 * partition was not sent later.
 *
 * <p>That does not show that the event's first copy has reached Kafka. Only {@link SeenChanges} may
 * drop it.
 */
final class Redeliveries {
    private final Map<SourceTable, Progress> tables = new HashMap<>();

    /**
     * An event's place in the source's stream, and its clock times.
     *
     * @param commit the LSN of the commit before its transaction, or 0 in a binlog
     */
    record Sent(long commit, long lsn, long changedAt, long sentAt) {
        /** The time of the change must agree, because LSNs start anew in another server. */
        boolean isAfter(Sent other) {
            return changedAt > other.changedAt
                    || commit > other.commit
                    || (commit == other.commit && lsn > other.lsn);
        }
    }

    /**
     * @param end the furthest event before Debezium last went back. Other partitions may still
     *     bring repeats up to there when this one has gone on
     */
    record Progress(Sent furthest, @Nullable Sent end) {}

    /** Takes note of an event, and returns whether Debezium may have sent it before. */
    boolean isRepeat(SourceTable table, Sent event) {
        Progress known = tables.get(table);
        if (known == null) {
            tables.put(table, new Progress(event, null));
            return false;
        }
        Sent furthest = known.furthest;
        if (event.isAfter(furthest)) {
            // Concurrent transactions do not commit in the exact order of their times.
            long latest = Math.max(event.changedAt, furthest.changedAt);
            tables.put(
                    table,
                    new Progress(
                            new Sent(event.commit, event.lsn, latest, event.sentAt), known.end));
            return false;
        }
        // The rows of one COPY may share a place, and so may all of a binlog's transaction.
        if (event.sentAt > furthest.sentAt && event.lsn != furthest.lsn) {
            tables.put(table, new Progress(furthest, furthest));
            return true;
        }
        Sent end = known.end;
        return end != null && !event.isAfter(end) && event.sentAt > end.sentAt;
    }

    Map<SourceTable, Progress> progress() {
        return tables;
    }

    /** Takes what a subtask of an earlier run knew. */
    void restore(SourceTable table, Progress progress) {
        tables.merge(
                table,
                progress,
                (one, other) -> other.furthest.isAfter(one.furthest) ? other : one);
    }
}
