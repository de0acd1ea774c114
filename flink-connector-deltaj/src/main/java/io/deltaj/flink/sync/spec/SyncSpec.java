package io.deltaj.flink.sync.spec;

import io.deltaj.catalog.TableName;
import io.deltaj.common.Spelling;
import io.deltaj.flink.directory.CatalogOptions;
import io.deltaj.flink.directory.TableDirectory;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.feature.UserProperties;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/**
 * The checked settings of a sink of many tables. They may hold credentials, so they travel with the
 * job graph and never into state.
 *
 * @param tableOptions the {@code sink.*}, {@code delta.*} and {@code parquet.*} options of every
 *     table
 * @param sharedOptions the same options, for what all tables share, such as memory. Their table is
 *     the warehouse, and must not be opened
 * @param timeZone the SQL session's or the pipeline's time zone, or the one given to the builder
 * @param id tells this sink's operators from those of a job's other sinks
 */
@Internal
public record SyncSpec(
        TableDirectory directory,
        TargetNames names,
        Map<String, String> tableOptions,
        TableOptions sharedOptions,
        @Nullable ZoneId timeZone,
        String id)
        implements Serializable {
    private static final List<String> OWN_KEYS =
            List.of(
                    SyncOptions.TABLE_NAME.key(),
                    SyncOptions.INCLUDE.key(),
                    SyncOptions.EXCLUDE.key(),
                    SyncOptions.DROPPED_TABLES.key());

    /** The options of a single table's sink that have no meaning here, and why. */
    private static final Map<String, String> REFUSED =
            Map.of(
                    DeltaOptions.PATH.key(),
                    "its tables are in a catalog. Give 'warehouse' instead",
                    DeltaOptions.SINK_SCHEMA_EVOLUTION.key(),
                    "its tables always follow their sources. Remove it",
                    DeltaOptions.SINK_WATERMARK_STEP.key(),
                    "an idle table never commits. Remove it",
                    DeltaOptions.SINK_PARTITION_OVERWRITE.key(),
                    "it overwrites nothing. Remove it",
                    DeltaOptions.SINK_DISTRIBUTION.key(),
                    "each table has one writer. Remove it");

    /**
     * Checks a catalog's options, the {@link SyncOptions} and the tables' options. It makes no
     * request.
     */
    public static SyncSpec parse(Map<String, String> options, @Nullable ZoneId timeZone) {
        Map<String, String> catalog = new TreeMap<>();
        Map<String, String> tables = new TreeMap<>();
        options.forEach(
                (key, value) -> {
                    if (REFUSED.containsKey(key)) {
                        throw SyncError.of("it takes no '%s', because %s", key, REFUSED.get(key))
                                .withQuotedRemedy();
                    } else if (isForTables(key)) {
                        tables.put(key, value);
                    } else if (!hasPrefix(key, "sync")) {
                        catalog.put(key, value);
                    } else if (!OWN_KEYS.contains(key)) {
                        throw SyncError.of("there is no option '%s'", key)
                                .remedy(
                                        "Did you mean '%s'?",
                                        Spelling.nearest(key, OWN_KEYS).orElseThrow());
                    }
                });
        CatalogOptions parsed = CatalogOptions.parse(SyncError.SINK, catalog);
        String warehouse = catalog.getOrDefault(CatalogOptions.WAREHOUSE.key(), "");
        Location all = Location.parse(warehouse.isBlank() ? "/" : warehouse.strip()).child("*");
        TableOptions shared =
                TableOptions.of(
                        new TableRef(null, all, parsed.directory().storageSettings()), tables);
        UserProperties.normalize(all.toString(), shared.tableProperties());
        return new SyncSpec(
                parsed.directory(),
                new TargetNames(options, parsed.defaultDatabase()),
                tables,
                shared,
                timeZone,
                UUID.randomUUID().toString());
    }

    private static boolean isForTables(String key) {
        return hasPrefix(key, "sink.")
                || hasPrefix(key, "parquet.")
                || TableOptions.isPropertyKey(key);
    }

    private static boolean hasPrefix(String key, String prefix) {
        return TableName.fold(key.strip()).startsWith(prefix);
    }

    /** Returns the options of one table. */
    public TableOptions optionsOf(TableRef table) {
        return TableOptions.of(table, tableOptions);
    }
}
