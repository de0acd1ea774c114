package io.deltaj.flink.table.lookup;

import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.Timestamps;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.history.TimeTravel;
import io.deltaj.log.partition.TableZone;

import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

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

    /** Checks all that can be known before the job starts. */
    static LookupPlan of(
            SqlTable table,
            List<ReadColumn> columns,
            int[][] keyPaths,
            @Nullable Expression skipping) {
        TableOptions options = table.options();
        SqlTable.WHAT_TO_READ.forEach(option -> checkApplies(options, option));
        List<Integer> keys = new ArrayList<>();
        for (int[] path : keyPaths) {
            ReadColumn key = columns.get(path[0]);
            if (!key.type().is(LogicalTypeFamily.PREDEFINED)
                    || key.type().is(LogicalTypeRoot.VARIANT)) {
                throw options.invalid(
                        "a lookup join cannot use `%s` of type %s as a key. Join on columns of simple types."
                                .formatted(key.name(), key.type()));
            }
            keys.add(path[0]);
        }
        DeltaLog log = DeltaLog.open(options.location(), options.storage());
        LookupPlan plan =
                new LookupPlan(
                        options,
                        List.copyOf(columns),
                        List.copyOf(keys),
                        skipping,
                        pinnedVersion(table, log),
                        SqlTable.zone(table.session()));
        plan.readPlan(plan.snapshot(log));
        return plan;
    }

    private static void checkApplies(TableOptions options, ConfigOption<?> option) {
        boolean travels =
                option.equals(DeltaOptions.SCAN_VERSION)
                        || option.equals(DeltaOptions.SCAN_TIMESTAMP);
        if (!travels
                && options.find(option)
                        .filter(value -> !value.equals(option.defaultValue()))
                        .isPresent()) {
            throw options.invalid(
                    "a lookup join reads a whole version, so '%s' has no meaning for it. Join a declaration without that option."
                            .formatted(option.key()));
        }
    }

    private static @Nullable Long pinnedVersion(SqlTable table, DeltaLog log) {
        TableOptions options = table.options();
        Optional<Long> version = options.find(DeltaOptions.SCAN_VERSION);
        Optional<String> timestamp = options.find(DeltaOptions.SCAN_TIMESTAMP);
        if (timestamp.isEmpty()) {
            return version.orElse(null);
        } else if (version.isPresent()) {
            throw options.invalid(
                    "'scan.version' and 'scan.timestamp' contradict each other. Keep one.");
        }
        Instant time;
        try {
            time = Timestamps.parse(timestamp.get(), SqlTable.zone(table.session()));
        } catch (IllegalArgumentException e) {
            throw options.invalid("'scan.timestamp' is not valid. " + e.getMessage());
        }
        return TimeTravel.snapshotAt(log, time).getVersion();
    }

    Snapshot snapshot(DeltaLog log) {
        return version == null
                ? log.update().requireTable()
                : log.getSnapshotForVersionAsOf(version);
    }

    ReadPlan readPlan(Snapshot snapshot) {
        return ReadPlan.of(
                        options.location(),
                        TableZone.seenFrom(zone, snapshot.getMetadata()),
                        columns)
                .withFilter(skipping);
    }
}
