package io.deltaj.flink.table.schema;

import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.key.StoredKey;
import io.deltaj.flink.data.type.StoredPrecisions;
import io.deltaj.flink.data.type.Types;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.feature.NewTable;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns a table's {@link Metadata} into Flink's definition of it, and back. */
@Internal
public final class TableConverter {
    /** Shows among a table's options only while it does not fit the columns, and bars writing. */
    public static final String KEY = StoredKey.PROPERTY;

    static final String WATERMARK = "deltaj.watermark";
    static final String COLUMNS = "deltaj.virtual-columns";
    static final String PRECISIONS = StoredPrecisions.PROPERTY;

    private TableConverter() {}

    /** Returns a table's definition, whose options have its connector and path, and no secret. */
    public static CatalogTable toFlink(Location location, Metadata table) {
        Schema schema = FlinkSchemaReader.read(location, table);
        Map<String, String> options = StoredOptions.read(location, table.configuration());
        String key = table.configuration().get(KEY);
        if (key != null && schema.getPrimaryKey().isEmpty()) {
            options.put(KEY, key);
        }
        List<String> partitionKeys =
                table.partitionColumns().stream()
                        .map(name -> table.schema().find(name).map(StructField::name).orElse(name))
                        .toList();
        return CatalogTable.newBuilder()
                .schema(schema)
                .partitionKeys(partitionKeys)
                .comment(table.description())
                .options(options)
                .build();
    }

    /**
     * Returns metadata that remembers all of a definition. It must be committed with the physical
     * names that it has.
     *
     * @param replaced what the table is now, or null for a new table
     */
    public static Metadata toDelta(
            TableOptions options, ResolvedCatalogTable table, @Nullable Metadata replaced) {
        Location location = options.location();
        check(options, table);
        ResolvedSchema declared = table.getResolvedSchema();
        Map<String, String> properties = StoredOptions.toProperties(options, table.getOptions());
        if (declared.getPrimaryKey().isPresent()) {
            properties.putIfAbsent(TableProperty.DELETION_VECTORS.key(), "true");
        }
        List<StructField> fields =
                declared.getColumns().stream()
                        .filter(Column::isPhysical)
                        .map(column -> toField(location, column))
                        .toList();
        String name = location.toString();
        StructType schema = new StructType(fields);
        List<String> partitionKeys = table.getPartitionKeys();
        Metadata metadata =
                replaced == null
                        ? NewTable.metadata(name, schema, partitionKeys, properties)
                        : NewTable.replacing(name, replaced, schema, partitionKeys, properties);
        String comment = table.getComment();
        return store(metadata, declared)
                .withDescription(comment == null || comment.isEmpty() ? null : comment);
    }

    /** Replaces the stored key, watermark, virtual columns and precisions with the declared. */
    public static Metadata store(Metadata table, ResolvedSchema declared) {
        Map<String, String> properties = new LinkedHashMap<>(table.configuration());
        properties.keySet().removeAll(List.of(KEY, WATERMARK, COLUMNS, PRECISIONS));
        properties.putAll(new FlinkSchemaWriter(declared, table).properties());
        return table.withConfiguration(properties);
    }

    public static StructField toField(Location table, Column column) {
        LogicalType type = column.getDataType().getLogicalType();
        StructField field =
                new StructField(
                        column.getName(),
                        Types.toDelta(table, column.getName(), type),
                        type.isNullable());
        return column.getComment().map(c -> field.withMetadata(FieldKeys.COMMENT, c)).orElse(field);
    }

    /** Refuses the clauses of DDL that no Delta table can honour. */
    public static void check(TableOptions options, ResolvedCatalogTable table) {
        if (table.getDistribution().isPresent()) {
            throw options.invalid("Delta has no buckets. Remove DISTRIBUTED BY.");
        }
        List<String> known = MetadataColumn.declarable().stream().map(MetadataColumn::key).toList();
        for (Column column : table.getResolvedSchema().getColumns()) {
            if (column instanceof Column.MetadataColumn metadata) {
                String key = metadata.getMetadataKey().orElse(column.getName());
                if (!known.contains(key)) {
                    throw options.invalid(
                            "there is no metadata column '%s'. Choose from %s."
                                    .formatted(key, String.join(", ", known)));
                }
            }
        }
    }
}
