package io.deltaj.flink.source.plan;

import io.deltaj.common.CloseableIterator;
import io.deltaj.flink.offset.Cursor;
import io.deltaj.flink.offset.Offset;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.Optional;

/** A changelog starts without some of the table's rows, and a sink would miss their deletes. */
@Internal
public record MaterializerCheck(String causeAndRemedy) implements Serializable {
    /**
     * Checks a query that feeds Flink's upsert materializer. A fixed start is refused at once. One
     * that moves is not: the job may restore state from when that start still gave all rows.
     *
     * @return what to refuse if the job starts without state
     */
    public static Optional<MaterializerCheck> check(SourceQuery query, String sinkTable) {
        if (query.mode() != ChangeMode.CHANGELOG || !leavesRowsOut(query)) {
            return Optional.empty();
        }
        String message =
                "its changelog starts at version %s without the earlier rows, and Flink puts an upsert materializer before table %s, which drops the deletes of rows that it has not seen. Start with the snapshot, or read this table through a declaration with that table's key: CREATE TEMPORARY TABLE keyed (<columns>, PRIMARY KEY (<key>) NOT ENFORCED) WITH ('connector' = 'deltaj', 'path' = '%s')."
                        .formatted(query.range().start().version(), sinkTable, query.root());
        if (!startMoves(query)) {
            throw query.options().invalid(message);
        }
        return Optional.of(new MaterializerCheck(message));
    }

    /** Whether the start is a consumer's offset, 'earliest' or 'latest'. */
    private static boolean startMoves(SourceQuery query) {
        boolean named =
                query.options()
                        .find(DeltaOptions.SCAN_START_VERSION)
                        .filter(version -> !version.strip().matches("[0-9]+"))
                        .isPresent();
        return query.options().find(DeltaOptions.SCAN_START_OFFSET).isEmpty()
                && (named || query.consumerId().isPresent());
    }

    private static boolean leavesRowsOut(SourceQuery query) {
        Cursor start = query.range().start();
        if (start.position() != null || query.range().startTime() != Offset.ANY_TIME) {
            return true;
        }
        if (start.inSnapshot() || start.version() == 0) {
            return false;
        }
        Snapshot before;
        try {
            before = query.openLog().getSnapshotForVersionAsOf(start.version() - 1);
        } catch (IllegalArgumentException cleanedUp) {
            return true;
        }
        try (CloseableIterator<AddFile> files = before.scanWithoutStats()) {
            return files.hasNext();
        }
    }

    public ReadStoppedException refusal(SourceQuery query) {
        return new ReadStoppedException(query.root(), causeAndRemedy);
    }
}
