package io.deltaj.flink.table.schema;

import io.deltaj.flink.table.schema.DeclaredTable.Origin;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogTable;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A definition with what the catalog must tell the factory, but not as an option: Flink prints
 * options, and LIKE copies them.
 *
 * @param storageOptions the catalog's, for a table that has none of its own
 */
@Internal
public record MarkedTable(CatalogTable table, Origin origin, Map<String, String> storageOptions)
        implements CatalogTable {

    @Override
    public boolean isPartitioned() {
        return table.isPartitioned();
    }

    @Override
    public List<String> getPartitionKeys() {
        return table.getPartitionKeys();
    }

    @Override
    public Map<String, String> getOptions() {
        return table.getOptions();
    }

    @Override
    public Schema getUnresolvedSchema() {
        return table.getUnresolvedSchema();
    }

    @Override
    public String getComment() {
        return table.getComment();
    }

    @Override
    public Optional<String> getDescription() {
        return table.getDescription();
    }

    @Override
    public Optional<String> getDetailedDescription() {
        return table.getDetailedDescription();
    }

    @Override
    public CatalogBaseTable copy() {
        return this;
    }

    @Override
    public CatalogTable copy(Map<String, String> options) {
        return new MarkedTable(table.copy(options), origin, storageOptions);
    }

    @Override
    public String toString() {
        return table.toString();
    }
}
