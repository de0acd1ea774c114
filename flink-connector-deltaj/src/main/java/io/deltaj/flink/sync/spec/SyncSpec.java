package io.deltaj.flink.sync.spec;

import io.deltaj.flink.directory.CatalogOptions;
import io.deltaj.flink.directory.TableDirectory;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.time.ZoneId;
import java.util.Map;
import java.util.TreeMap;

/**
 * The checked settings of a sink of many tables. They may hold credentials, so they travel with the
 * job graph and never into state.
 *
 * @param tableOptions the {@code sink.*}, {@code delta.*} and {@code parquet.*} options of every
 *     table
 * @param timeZone the SQL session's or the pipeline's time zone, or the one given to the builder
 */
@Internal
public record SyncSpec(
        TableDirectory directory,
        TargetNames names,
        Map<String, String> tableOptions,
        @Nullable ZoneId timeZone)
        implements Serializable {
    /**
     * Checks a catalog's options, the {@link SyncOptions} and the tables' options. It makes no
     * request.
     */
    public static SyncSpec parse(Map<String, String> options, @Nullable ZoneId timeZone) {
        Map<String, String> catalog = new TreeMap<>();
        Map<String, String> tables = new TreeMap<>();
        options.forEach(
                (key, value) ->
                        (key.startsWith("sink.")
                                                || key.startsWith("parquet.")
                                                || TableOptions.isPropertyKey(key)
                                        ? tables
                                        : catalog)
                                .put(key, value));
        CatalogOptions parsed = CatalogOptions.parse("The sink of many tables", catalog);
        return new SyncSpec(
                parsed.directory(), new TargetNames(parsed.defaultDatabase()), tables, timeZone);
    }

    /** Returns the options of one table. */
    public TableOptions optionsOf(TableRef table) {
        return TableOptions.of(table, tableOptions);
    }

    /**
     * Returns the options for what all tables share, such as memory. Their table is only a label
     * for errors.
     */
    public TableOptions sharedOptions() {
        return optionsOf(TableRef.at("/deltaj-sync"));
    }
}
