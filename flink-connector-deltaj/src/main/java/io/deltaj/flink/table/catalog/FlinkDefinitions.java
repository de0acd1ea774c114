package io.deltaj.flink.table.catalog;

import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.table.directory.WarehouseTable;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.schema.TableConverter;
import io.deltaj.log.Snapshot;

import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.types.utils.TypeConversions;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The definitions under which Flink sees a table: now, in the past, and as its changes. */
final class FlinkDefinitions {
    // Not 'earliest': after log cleanup that would silently leave the oldest changes out.
    private static final String FIRST_VERSION = "0";

    private FlinkDefinitions() {}

    static CatalogTable current(WarehouseTable table) {
        return of(table, table.openLog().snapshot());
    }

    /** The snapshot mark keeps the planner from merging scans of different versions. */
    static CatalogTable past(WarehouseTable table, Snapshot snapshot) {
        CatalogTable then = of(table, snapshot);
        Map<String, String> options = withoutChoice(then);
        options.put(DeltaOptions.SCAN_VERSION.key(), Long.toString(snapshot.getVersion()));
        return CatalogTable.newBuilder()
                .schema(then.getUnresolvedSchema())
                .partitionKeys(then.getPartitionKeys())
                .comment(then.getComment())
                .options(options)
                .snapshot(snapshot.getVersion())
                .build();
    }

    /** Keys repeat and event time runs backwards in a feed, so it has no key and no watermark. */
    static CatalogTable changes(WarehouseTable table) {
        CatalogTable current = current(table);
        Schema.Builder schema =
                Schema.newBuilder()
                        .fromColumns(
                                current.getUnresolvedSchema().getColumns().stream()
                                        .filter(Schema.UnresolvedPhysicalColumn.class::isInstance)
                                        .toList());
        for (MetadataColumn column :
                List.of(
                        MetadataColumn.CHANGE_TYPE,
                        MetadataColumn.COMMIT_VERSION,
                        MetadataColumn.COMMIT_TIMESTAMP)) {
            schema.columnByMetadata(
                    column.key(), TypeConversions.fromLogicalToDataType(column.type()), true);
        }
        Map<String, String> options = withoutChoice(current);
        options.put(DeltaOptions.SCAN_CHANGES.key(), "feed");
        options.put(DeltaOptions.SCAN_START_VERSION.key(), FIRST_VERSION);
        return CatalogTable.newBuilder().schema(schema.build()).options(options).build();
    }

    /** Lets a hint for another kind of start replace the default of {@link #changes}. */
    static void yieldToHintedStart(Map<String, String> options) {
        if (options.containsKey(DeltaOptions.SCAN_START_TIMESTAMP.key())
                || options.containsKey(DeltaOptions.SCAN_START_OFFSET.key())) {
            options.remove(DeltaOptions.SCAN_START_VERSION.key(), FIRST_VERSION);
        }
    }

    private static CatalogTable of(WarehouseTable table, Snapshot snapshot) {
        return TableConverter.toFlink(
                table.options().location(), snapshot.requireTable().getMetadata());
    }

    /** A table's stored choice of what to read gives way to a name that makes its own. */
    private static Map<String, String> withoutChoice(CatalogTable table) {
        Map<String, String> options = new HashMap<>(table.getOptions());
        SqlTable.WHAT_TO_READ.forEach(option -> options.remove(option.key()));
        options.remove(DeltaOptions.SCAN_ON_CHANGE_COMMIT.key());
        return options;
    }
}
