package io.deltaj.flink.sync.mirror;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.flink.sync.alter.SyncProperties;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.step.Alteration;

import org.jspecify.annotations.Nullable;

import java.util.Optional;
import java.util.stream.Stream;

/** Places a table's truncates among its rows, which may have come by other ways. */
final class SourceOrder {
    private final ProjectedTable table;
    private @Nullable SourcePosition truncated;

    SourceOrder(ProjectedTable table) {
        this.table = table;
        follow();
    }

    /** Takes note of the table's latest snapshot and metadata. */
    void follow() {
        truncated = SyncProperties.truncatedAt(table.ref(), table.metadata()).orElse(null);
    }

    private Optional<SourcePosition> stored() {
        return table.awaits(Alteration.Drop.class::isInstance)
                ? Optional.empty()
                : SyncProperties.latestRow(table.snapshot());
    }

    /** Whether a truncate has removed the row at this position already. */
    boolean wasTruncated(SourcePosition row) {
        return truncated != null && row.isBefore(truncated);
    }

    /** Whether this truncate, or a later one, was applied already. */
    boolean isRepeated(SourcePosition truncate) {
        return truncated != null
                && truncate.offset() <= truncated.offset()
                && truncate.millis() <= truncated.millis();
    }

    /** Whether the table has a row that follows this truncate. */
    boolean isLate(SourcePosition truncate) {
        return Stream.concat(Stream.ofNullable(latest()), stored().stream())
                .anyMatch(truncate::isBefore);
    }

    BadRowException tooLate() {
        return BadInput.of(
                        table.ref(),
                        Reason.ORDER,
                        "got a truncate after rows that follow it in the source, and can no longer tell them from the older ones")
                .remedy(
                        "Send the table's events through one partition of their topic, then %s",
                        BadInput.START_ANEW);
    }

    void applied(SourcePosition row) {
        TableTrail trail = table.trail();
        if (trail.latest == null || !row.isBefore(trail.latest)) {
            trail.latest = row;
        }
    }

    /** Returns the position to commit with the rows so far. */
    @Nullable SourcePosition latest() {
        return table.trail().latest;
    }
}
