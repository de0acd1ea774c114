package io.deltaj.log.feature;

import io.deltaj.common.Internal;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.NotNullRules;
import io.deltaj.log.schema.SchemaValidator;
import io.deltaj.log.schema.StructType;

import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Turns what a user declares into valid metadata, without touching storage. Physical names are
 * random, so data files must be written with the same result that is committed.
 */
@Internal
public final class NewTable {
    private NewTable() {}

    /**
     * Describes a table that does not exist yet. {@link ProtocolUpgrade#lowest} gives its protocol.
     */
    public static Metadata metadata(
            String table,
            StructType schema,
            List<String> partitionColumns,
            Map<String, String> properties) {
        Metadata metadata = define(table, null, schema, partitionColumns, properties);
        FeatureChecks.checkCommittable(table, ProtocolUpgrade.lowest(metadata), metadata);
        return metadata;
    }

    /**
     * Describes a replacement for a table, which keeps only the id, history and protocol. The
     * commit must remove every file. To replace only the schema, pass the table's own properties.
     */
    public static Metadata replacing(
            String table,
            Metadata existing,
            StructType schema,
            List<String> partitionColumns,
            Map<String, String> properties) {
        return define(table, existing, schema, partitionColumns, properties);
    }

    private static Metadata define(
            String table,
            @Nullable Metadata existing,
            StructType schema,
            List<String> partitionColumns,
            Map<String, String> declared) {
        SchemaValidator.checkDepth(table, schema);
        Map<String, String> earlier = existing == null ? Map.of() : existing.configuration();
        Map<String, String> properties =
                new LinkedHashMap<>(UserProperties.normalizeChanges(table, earlier, declared));
        // CREATE TABLE LIKE copies managed properties, which are valid only for the source table.
        properties.keySet().removeIf(UserProperties::isManaged);
        ColumnMapping inherited = TableProperty.COLUMN_MAPPING_MODE.get(earlier);
        if (inherited != ColumnMapping.NONE) {
            properties.putIfAbsent(ColumnMapping.MODE_PROPERTY, inherited.toString());
        } else if (SchemaValidator.firstSpecialName(schema).isPresent()) {
            properties.putIfAbsent(ColumnMapping.MODE_PROPERTY, ColumnMapping.NAME.toString());
        }
        StructType columns = NotNullRules.relax(ColumnMapping.strip(schema));
        ColumnMapping mapping = TableProperty.COLUMN_MAPPING_MODE.get(properties);
        if (mapping != ColumnMapping.NONE) {
            if (existing != null
                    && mapping == inherited
                    && TableProperty.CHANGE_DATA_FEED.get(properties)) {
                columns = ChangeFeedColumns.keepMapping(existing.schema(), columns);
            }
            long used = existing == null ? 0 : MetadataRules.maxColumnId(existing);
            columns = ColumnMapping.assign(columns, used, false);
        }
        Metadata defined =
                MetadataRules.complete(
                        table, existing, Metadata.of(columns, partitionColumns, properties));
        if (existing != null) {
            // The commit checks this too, but only after all files are written.
            ChangeFeedColumns.check(table, existing, defined);
        }
        return defined;
    }
}
