package io.deltaj.flink.table.catalog;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.StorageOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.Timestamps;
import io.deltaj.flink.table.schema.CatalogTableWithOrigin;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.schema.TableConverter;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.history.TimeTravel;

import org.apache.flink.configuration.ReadableConfig;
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
    static CatalogTable complete(
            ResolvedCatalogTable declared,
            Map<String, String> catalogStorage,
            ReadableConfig session) {
        TableOptions options = SqlTable.parseOptions(declared.getOptions());
        TableConverter.check(options, declared);
        Map<String, String> own = new HashMap<>(options.asMap());
        own.keySet().removeIf(key -> !TableOptions.isStorageKey(key));
        Map<String, String> storage = own.isEmpty() ? catalogStorage : own;
        if (!declared.getResolvedSchema().getColumns().isEmpty()) {
            return new ResolvedCatalogTable(
                    new CatalogTableWithOrigin(declared.getOrigin(), SqlTable.Origin.DDL, storage),
                    declared.getResolvedSchema());
        }
        DeltaLog log =
                DeltaLog.open(
                        options.location().toString(),
                        StorageOptions.inThisProcess(
                                StorageOptions.complete(storage, session.toMap())));
        ZoneId zone = SqlTable.zone(session);
        CatalogTable stored =
                TableConverter.toFlink(
                        options.location(), snapshot(log, options, zone).getMetadata());
        Map<String, String> all = new HashMap<>(stored.getOptions());
        all.putAll(declared.getOptions());
        return new CatalogTableWithOrigin(stored.copy(all), SqlTable.Origin.DDL, storage);
    }

    private static Snapshot snapshot(DeltaLog log, TableOptions options, ZoneId zone) {
        Snapshot latest = log.snapshot().requireTable();
        Optional<String> time = options.find(DeltaOptions.SCAN_TIMESTAMP);
        if (time.isPresent()) {
            return TimeTravel.snapshotAt(log, Timestamps.parse(time.get(), zone));
        }
        return options.find(DeltaOptions.SCAN_VERSION)
                .map(log::getSnapshotForVersionAsOf)
                .orElse(latest);
    }
}
