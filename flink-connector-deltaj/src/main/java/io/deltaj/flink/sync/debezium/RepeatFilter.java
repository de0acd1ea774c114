package io.deltaj.flink.sync.debezium;

import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;

import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Drops the changes that Debezium sends again, as far as their first copies are remembered, and
 * marks the others.
 */
final class RepeatFilter {
    private final Redeliveries redeliveries;
    private final SeenChanges seen = new SeenChanges();

    RepeatFilter(Redeliveries redeliveries) {
        this.redeliveries = redeliveries;
    }

    /** Takes the events that were made of a message's payload. */
    List<SyncEvent> filter(RowEvent change, Map<?, ?> payload, List<SyncEvent> events) {
        SourceBlock source = change.source();
        SourcePosition position = source.position();
        boolean keyed = !change.key().isEmpty();
        if (keyed && source.isBinlog()) {
            // Whole rows come out right when they are put again.
            return events;
        }
        Redeliveries.Sent sent =
                position == null ? null : source.sent(position, payload.get("ts_ms"));
        if (sent == null) {
            if (keyed) {
                seen.forget(change.table(), change.key());
            }
            return events;
        }
        if (!redeliveries.isRepeat(change.table(), sent)) {
            remember(change, sent, payload, false);
            return events;
        }
        return remember(change, sent, payload, true)
                ? List.of()
                : events.stream()
                        .<SyncEvent>map(event -> ((SyncEvent.RowChange) event).asRepeated())
                        .toList();
    }

    /** Takes note of a change that has no position. */
    void forget(SourceTable table, Map<String, ?> key) {
        seen.forget(table, key);
    }

    private boolean remember(
            RowEvent change, Redeliveries.Sent sent, Map<?, ?> payload, boolean repeat) {
        return change.key().isEmpty()
                ? seen.hasInsert(insert(change, payload), repeat)
                : seen.isOvertaken(change.table(), change.key(), sent, repeat);
    }

    private static String insert(RowEvent change, Map<?, ?> payload) {
        return " "
                + change.table()
                + change.source().position()
                + change.source().fields().get("row")
                + JsonTree.write(Objects.requireNonNull(payload.get("after")));
    }
}
