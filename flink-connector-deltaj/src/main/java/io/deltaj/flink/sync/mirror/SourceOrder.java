package io.deltaj.flink.sync.mirror;

import io.deltaj.common.BadRowException.Reason;
import io.deltaj.flink.sync.alter.SyncProperties;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.step.Alteration;

import org.jspecify.annotations.Nullable;

import java.util.Optional;
import java.util.stream.Stream;

/** Places a table's truncates among its rows, which may have come by other ways. */
final class SourceOrder {
    /** A flush that changes nothing is never committed, so the wait for one must end. */
    private static final int BARRIERS_TO_AWAIT_COMMIT = 10;

    private final ProjectedTable table;
    private @Nullable SourcePosition truncated;

    /** The latest position among this writer's rows. */
    private @Nullable SourcePosition latest;

    /** The latest position among the steps, until the table is seen to have it. */
    private @Nullable SourcePosition uncommitted;

    private int barriersWaited;

    SourceOrder(ProjectedTable table) {
        this.table = table;
        follow();
    }

    /** Takes note of the table's latest snapshot and metadata. */
    void follow() {
        truncated = SyncProperties.truncatedAt(table.ref(), table.metadata()).orElse(null);
        SourcePosition awaited = uncommitted;
        if (awaited != null
                && stored().filter(it -> it.equals(awaited) || awaited.isBefore(it)).isPresent()) {
            uncommitted = null;
        }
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
        return truncate.equals(truncated) || wasTruncated(truncate);
    }

    void checkTruncate(SourcePosition truncate) {
        if (Stream.concat(Stream.ofNullable(latest), stored().stream())
                .anyMatch(truncate::isBefore)) {
            throw BadInput.of(
                            table.ref(),
                            Reason.ORDER,
                            "got a truncate after rows that follow it in the source, and would lose them")
                    .remedy(
                            "Send the table's events through one partition of their topic, then drop the table and take a new snapshot of the source");
        }
    }

    void applied(SourcePosition row) {
        if (latest == null || !row.isBefore(latest)) {
            latest = row;
        }
    }

    /** Returns the position to commit with the rows so far. */
    @Nullable SourcePosition handOver() {
        uncommitted = latest;
        barriersWaited = 0;
        return latest;
    }

    /** The positions of a dropped table say nothing about the next one. */
    void forgetRows() {
        latest = null;
        uncommitted = null;
    }

    void idleBarrier() {
        if (++barriersWaited > BARRIERS_TO_AWAIT_COMMIT) {
            uncommitted = null;
        }
    }

    /** Whether a writer that took this one's place could miss a position. */
    boolean awaitsCommit() {
        return uncommitted != null;
    }
}
