package io.deltaj.flink.sync.mirror;

import io.deltaj.common.BadRowException;
import io.deltaj.flink.sync.event.SourcePosition;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.log.action.Metadata;

import org.apache.flink.table.data.RowData;
import org.apache.flink.util.function.BiConsumerWithException;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;

/**
 * Applies one table's rows and truncates in the order of the source, whichever arrives first.
 *
 * @param badInput takes a row that is refused when a late truncate applies it again
 */
record OrderedRows(
        ProjectedTable table,
        SourceOrder order,
        TableSources sources,
        RouteCache routes,
        OlderRows older,
        MovedKeys moved,
        OpenFiles files,
        ThrowingConsumer<Alteration, IOException> alter,
        BiConsumerWithException<SyncEvent, BadRowException, IOException> badInput) {
    private enum Result {
        WRITTEN,
        REJECTED,
        OVERTAKEN
    }

    /** Returns false if the truncate was applied before. */
    boolean truncate(SourceTable source, @Nullable SourcePosition position) throws IOException {
        if (position != null && sources.isFirst(source) && order.isRepeated(position)) {
            return false;
        }
        sources.requireOnly(source, "truncate");
        RecentRows recent = table.trail().recent;
        Alteration truncate = new Alteration.Truncate(position);
        if (position == null) {
            alter.accept(truncate);
        } else if (!order.isLate(position)) {
            // MySQL may give the time at which the statement began to wait for the last rows. They
            // must count as truncated if they are sent again.
            long millis = Math.max(position.millis(), recent.latestMillis());
            alter.accept(new Alteration.Truncate(new SourcePosition(millis, position.offset())));
        } else if (!recent.replayAfter(
                source, position, () -> alter.accept(truncate), this::writeAgain)) {
            throw order.tooLate();
        }
        return true;
    }

    private void writeAgain(SyncEvent.RowChange change) throws IOException {
        try {
            write(change, true);
        } catch (BadRowException bad) {
            badInput.accept(change, bad);
        }
    }

    /**
     * Returns false if the row is skipped, because a truncate or its key's next change has
     * overtaken it.
     */
    boolean apply(SyncEvent.RowChange change) throws IOException {
        SourcePosition position = change.position();
        if (position != null && order.wasTruncated(position) && sources.isFirst(change.table())) {
            return false;
        }
        Result result = write(change, false);
        if (result == Result.WRITTEN) {
            moved.written();
            table.trail().recent.add(change);
        } else if (result == Result.REJECTED) {
            table.trail().recent.refused(change);
        }
        return result != Result.OVERTAKEN;
    }

    private Result write(SyncEvent.RowChange given, boolean again) throws IOException {
        // The positions of several sources cannot be compared.
        SyncEvent.RowChange change = sources.areSeveral() ? given : older.complete(given);
        SchemaRoute route = routeOf(change);
        if (!change.unchanged().isEmpty() && SchemaRoute.isPut(change.row())) {
            route.checkKnown(change.unchanged());
        }
        RowData row;
        try {
            row = route.fit(change.row());
        } catch (Misfit tooWide) {
            route = routes.widenedFor(change.schema(), change.row());
            try {
                row = route.fit(change.row());
            } catch (Misfit unexpected) {
                throw new IllegalStateException(table.ref() + " was widened in vain", unexpected);
            }
        }
        if (!again && !sources.areSeveral() && !moved.admits(change, route, row)) {
            return Result.OVERTAKEN;
        }
        List<String> kept =
                change.unchanged().isEmpty() || !SchemaRoute.isPut(row)
                        ? List.of()
                        : route.columnsOf(change.unchanged());
        long rejected = files.rejectedRows();
        files.write(route.input(), row, kept, route.former(change.repeated()), change);
        return files.rejectedRows() == rejected ? Result.WRITTEN : Result.REJECTED;
    }

    /** Alters the table for a row, and stores the row's position where older rows will need it. */
    private SchemaRoute routeOf(SyncEvent.RowChange change) throws IOException {
        Metadata before = table.metadata();
        SchemaRoute route = routes.of(change.schema(), change.row());
        Alteration widened = sources.areSeveral() ? null : moved.noting(before, change);
        if (widened != null) {
            alter.accept(widened);
        }
        Alteration defaults = older.placing(change.position());
        if (defaults != null) {
            alter.accept(defaults);
        }
        return widened == null && defaults == null
                ? route
                : routes.of(change.schema(), change.row());
    }
}
