package io.deltaj.flink.table.lookup;

import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.ReadRange;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.partition.TableZone;

import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;

/**
 * What a lookup join caches.
 *
 * @param keys the positions among {@code columns} of the lookup's arguments
 * @param skipping rules out files and row groups; the join itself filters the rows
 * @param version null to follow the table
 */
record LookupPlan(
        TableOptions options,
        List<ReadColumn> columns,
        List<Integer> keys,
        @Nullable Expression skipping,
        @Nullable Long version,
        ZoneId zone)
        implements Serializable {

    /** Runs every check that is possible before the job starts. */
    static LookupPlan of(
            SqlTable table,
            List<ReadColumn> columns,
            int[][] keyPaths,
            @Nullable Expression skipping) {
        TableOptions options = table.options();
        for (String key : ReadRange.givenKeys(options, ReadRange.OPTIONS)) {
            if (!key.equals(DeltaOptions.SCAN_VERSION.key())
                    && !key.equals(DeltaOptions.SCAN_TIMESTAMP.key())) {
                throw options.invalid(
                                "a lookup join reads a whole version, so '%s' has no meaning for it",
                                key)
                        .remedy("Join a declaration without that option");
            }
        }
        List<Integer> keys = new ArrayList<>();
        for (int[] path : keyPaths) {
            ReadColumn key = columns.get(path[0]);
            if (!key.type().is(LogicalTypeFamily.PREDEFINED)
                    || key.type().is(LogicalTypeRoot.VARIANT)) {
                throw options.invalid(
                                "a lookup join cannot use `%s` of type %s as a key",
                                key.name(), key.type())
                        .remedy("Join on columns of simple types");
            }
            keys.add(path[0]);
        }
        DeltaLog log = options.table().open();
        LookupPlan plan =
                new LookupPlan(
                        options,
                        List.copyOf(columns),
                        List.copyOf(keys),
                        skipping,
                        table.range() instanceof ReadRange.AsOf asOf
                                ? asOf.snapshot(log).getVersion()
                                : null,
                        table.zone());
        plan.readPlan(plan.snapshot(log));
        return plan;
    }

    Snapshot snapshot(DeltaLog log) {
        return version == null
                ? log.update().requireTable()
                : log.getSnapshotForVersionAsOf(version);
    }

    ReadPlan readPlan(Snapshot snapshot) {
        return ReadPlan.of(
                        options.table().location(),
                        TableZone.seenFrom(zone, snapshot.getMetadata()),
                        columns)
                .withFilter(skipping);
    }
}
