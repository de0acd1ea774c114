package io.deltaj.flink.table.catalog;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.Timestamps;
import io.deltaj.flink.table.schema.DeclaredTable;
import io.deltaj.flink.table.schema.Definitions;
import io.deltaj.flink.table.schema.MarkedTable;
import io.deltaj.flink.table.warehouse.Warehouse;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;

import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ResolvedCatalogTable;

import java.time.ZoneId;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** What the catalog adds to a temporary table with {@code 'connector' = 'deltaj'}. */
final class TemporaryTables {
    private TemporaryTables() {}

    /** Checks the options, lends the catalog's storage, and finds columns if none are listed. */
    static CatalogTable complete(Warehouse warehouse, ResolvedCatalogTable declared, ZoneId zone) {
        TableOptions options = DeclaredTable.parseOptions(declared.getOptions());
        Definitions.check(options, declared);
        Map<String, String> storage =
                options.storageOptions().isEmpty()
                        ? warehouse.storageOptions()
                        : options.storageOptions();
        if (!declared.getResolvedSchema().getColumns().isEmpty()) {
            return new ResolvedCatalogTable(
                    new MarkedTable(declared.getOrigin(), DeclaredTable.Origin.DDL, storage),
                    declared.getResolvedSchema());
        }
        DeltaLog log = DeltaLog.open(options.location().toString(), storage);
        CatalogTable stored =
                Definitions.toFlink(options.location(), snapshot(log, options, zone).getMetadata());
        Map<String, String> all = new HashMap<>(stored.getOptions());
        all.putAll(declared.getOptions());
        return new MarkedTable(stored.copy(all), DeclaredTable.Origin.DDL, storage);
    }

    private static Snapshot snapshot(DeltaLog log, TableOptions options, ZoneId zone) {
        Snapshot latest = log.snapshot().requireTable();
        Optional<String> time = options.find(DeltaOptions.SCAN_TIMESTAMP);
        if (time.isPresent()) {
            return log.getSnapshotForTimestampAsOf(
                    Timestamps.parse(time.get(), zone).toEpochMilli());
        }
        return options.find(DeltaOptions.SCAN_VERSION)
                .map(log::getSnapshotForVersionAsOf)
                .orElse(latest);
    }
}
