package io.deltaj.flink.sync.mirror;

import io.deltaj.common.BadRowException.Reason;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.writer.TargetTable;
import io.deltaj.flink.sync.alter.SyncProperties;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.CatalogRules;
import io.deltaj.log.feature.NewTable;
import io.deltaj.log.feature.ProtocolUpgrade;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.feature.UserProperties;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.RowType;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Defines a new table for a source's schema. */
final class SourceDefinition {
    private static final String NO_COLUMNS = "_deltaj_no_columns_yet";

    /**
     * Defines the table of a source whose first event is a truncate. Older rows may still arrive,
     * so a table must store its position, and Delta has no table without columns.
     */
    static final SourceSchema UNKNOWN_COLUMNS =
            SourceSchema.of(
                    new RowType(List.of(new RowType.RowField(NO_COLUMNS, new BooleanType()))));

    private SourceDefinition() {}

    /** Whether a table was defined by {@link #UNKNOWN_COLUMNS}, and has had no row since. */
    static boolean lacksColumns(Metadata table) {
        return table.schema().size() == 1 && table.schema().get(0).name().equals(NO_COLUMNS);
    }

    /** Gives the first real definition of a table that lacks columns that table's properties. */
    static Metadata succeeding(Metadata table, Metadata definition) {
        Map<String, String> properties = new LinkedHashMap<>(definition.configuration());
        properties.putAll(table.configuration());
        properties.computeIfPresent(
                TableProperty.MAX_COLUMN_ID.key(),
                (key, used) -> definition.configuration().get(key));
        return definition.withConfiguration(properties);
    }

    /** Refuses a schema that no table can have, as bad input. */
    static Metadata of(TableOptions options, SourceTable source, SourceSchema schema) {
        return BadInput.check(
                options.table(), Reason.SCHEMA, () -> define(options, source, schema));
    }

    private static Metadata define(TableOptions options, SourceTable source, SourceSchema schema) {
        TableRef table = options.table();
        StructType columns = ColumnTypes.ofNewTable(ColumnTypes.columnsOf(table, schema));
        PrimaryKey key = keyOf(table, schema, columns);
        Map<String, String> properties = new LinkedHashMap<>();
        options.tableProperties()
                .forEach((name, value) -> properties.put(UserProperties.canonicalKey(name), value));
        if (schema.equals(UNKNOWN_COLUMNS)) {
            properties.remove(TableProperty.STATS_COLUMNS.key());
        }
        properties.putIfAbsent(ColumnMapping.MODE_PROPERTY, ColumnMapping.NAME.toString());
        properties.putIfAbsent(TableProperty.TYPE_WIDENING.key(), "true");
        // A source without a key may get one.
        if (!key.isEmpty() || ReservedColumns.allowDeletionVectors(columns)) {
            properties.putIfAbsent(TableProperty.DELETION_VECTORS.key(), "true");
        }
        Metadata metadata =
                NewTable.metadata(
                        table.toString(),
                        new StructType(
                                columns.fields().stream()
                                        .map(it -> it.withNullable(!key.contains(it.name())))
                                        .toList()),
                        schema.partitionColumns(),
                        properties);
        if (!key.isEmpty()) {
            metadata =
                    metadata.withProperty(
                            StoredKey.PROPERTY,
                            new StoredKey(SyncProperties.KEY_NAME, key).toJson(metadata));
        }
        Map<String, String> all = new LinkedHashMap<>(metadata.configuration());
        all.putAll(SyncProperties.ofSources(List.of(source)));
        metadata = metadata.withConfiguration(all);
        ReservedColumns.check(table, StructType.of(), metadata);
        new TargetTable(TableInput.ofAllColumns(options, metadata, null).spec()).check(metadata);
        CatalogRules catalog = table.open().catalogRules();
        catalog.checkNewProtocol(ProtocolUpgrade.lowest(metadata));
        catalog.checkDefinition(null, metadata);
        return metadata;
    }

    /** Returns a source's key in the spelling of some columns, which must be fit for a key. */
    static PrimaryKey keyOf(TableRef table, SourceSchema schema, StructType columns) {
        for (String column : schema.key()) {
            if (columns.find(column).isEmpty()) {
                throw BadInput.of(
                                table,
                                Reason.KEY,
                                "got an event without a value for its key column `%s`",
                                column)
                        .remedy("Give each row the columns of its key");
            }
        }
        PrimaryKey key =
                new PrimaryKey(
                        schema.key().stream()
                                .map(column -> columns.find(column).orElseThrow().name())
                                .distinct()
                                .toList());
        BadInput.check(table, Reason.KEY, () -> key.bind(table, TypeMapping.toFlink(columns)));
        return key;
    }
}
