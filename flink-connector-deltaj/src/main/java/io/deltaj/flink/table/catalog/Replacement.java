package io.deltaj.flink.table.catalog;

import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogTable;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Marks a definition that takes effect when the sink commits the rows of REPLACE TABLE AS. */
record Replacement(CatalogTable table) implements CatalogTable {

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
        return new Replacement(table.copy(options));
    }
}
