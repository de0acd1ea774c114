package io.deltaj.flink.source.query;

import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.offset.Cursor;
import io.deltaj.flink.offset.Offset;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.options.DeltaOptions.OnChangeCommit;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.expr.Expression;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;

/**
 * Everything about a read that is fixed when the job is built.
 *
 * @param plan reads the fields of {@code rowType}, and after them any that only the filter needs
 * @param schemaVersion the version whose metadata the plan holds
 * @param rowFilter the condition that readers test on each row
 * @param ordered whether changes must leave through one reader, in the order of the log
 * @param key by which a changelog pairs old and new rows, if it has one
 */
@Internal
public record SourceQuery(
        TableOptions options,
        ResolvedRange range,
        ReadPlan plan,
        long schemaVersion,
        RowType rowType,
        @Nullable Expression rowFilter,
        long limit,
        boolean ordered,
        List<String> dynamicFilterColumns,
        @Nullable ChangelogKey key)
        implements Serializable {

    /** Checks a request, and ties it to the table as that is now. */
    public static SourceQuery resolve(SourceSettings request) {
        RequestRules.check(request);
        TableOptions options = request.options();
        DeltaLog log = DeltaLog.open(options.location(), options.storage());
        Optional<Snapshot> pinned = ReadOptimizedSnapshot.find(request, log);
        Snapshot table = pinned.orElseGet(() -> log.update().requireTable());
        ResolvedRange range =
                pinned.isPresent()
                        ? ResolvedRange.snapshot(table.getVersion())
                        : new RangeResolver(request, log, table).resolve();
        QueryColumns columns = QueryColumns.resolve(request, log, table, range.endVersion());
        ChangeMode mode = options.get(DeltaOptions.SCAN_CHANGES);
        if (mode == ChangeMode.CHANGELOG) {
            requireKeyColumns(request, columns.plan(), table);
        }
        boolean upserts =
                !request.primaryKey().isEmpty()
                        && options.get(DeltaOptions.SCAN_ON_CHANGE_COMMIT) != OnChangeCommit.FAIL;
        // A batch job keeps no order anyway, and each row of a feed can tell its version.
        boolean ordered =
                mode == ChangeMode.CHANGELOG
                        || ((upserts || mode == ChangeMode.FEED) && !request.bounded());
        // A changelog's rows cancel out, and a consumer must not pass rows that were dropped.
        boolean unlimited =
                mode == ChangeMode.CHANGELOG
                        || options.find(DeltaOptions.SCAN_CONSUMER_ID).isPresent();
        return new SourceQuery(
                options,
                range,
                columns.plan(),
                columns.schemaVersion(),
                columns.rowType(),
                request.filter(),
                unlimited ? Long.MAX_VALUE : request.limit(),
                ordered && !range.snapshotOnly(),
                request.dynamicFilterColumns(),
                mode == ChangeMode.CHANGELOG
                        ? ChangelogKey.of(columns.plan(), request.primaryKey())
                        : null);
    }

    private static void requireKeyColumns(SourceSettings request, ReadPlan plan, Snapshot latest) {
        for (String name : request.primaryKey()) {
            if (plan.metadata().schema().find(name).isEmpty()
                    && latest.getMetadata().schema().find(name).isEmpty()) {
                throw request.options()
                        .invalid(
                                "it has no column `%s` for the primary key. Choose from %s."
                                        .formatted(name, plan.metadata().schema().names()));
            }
        }
    }

    /** A restored read keeps the start time of its first run, whatever the options say now. */
    public SourceQuery withStartTime(long time) {
        return with(range.withStartTime(time), key);
    }

    /** Returns a changelog that emits all of a version's retractions first. */
    public SourceQuery withoutKey() {
        return with(range, null);
    }

    private SourceQuery with(ResolvedRange newRange, @Nullable ChangelogKey newKey) {
        return new SourceQuery(
                options,
                newRange,
                plan,
                schemaVersion,
                rowType,
                rowFilter,
                limit,
                ordered,
                dynamicFilterColumns,
                newKey);
    }

    public Location root() {
        return options.location();
    }

    public String tableId() {
        return plan.metadata().id();
    }

    public ChangeMode mode() {
        return options.get(DeltaOptions.SCAN_CHANGES);
    }

    public Optional<String> consumerId() {
        return options.find(DeltaOptions.SCAN_CONSUMER_ID);
    }

    public Offset offsetOf(Cursor cursor) {
        return new Offset(tableId(), cursor, range.startTime());
    }

    public DeltaLog openLog() {
        return DeltaLog.open(root(), options.storage());
    }
}
