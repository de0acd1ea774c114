package io.deltaj.flink.table.schema;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.table.schema.SqlTable.Origin;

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
public record CatalogTableWithOrigin(
        CatalogTable table, Origin origin, Map<String, String> storageOptions)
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
    public Optional<Long> getSnapshot() {
        return table.getSnapshot();
    }

    /**
     * Flink applies hints and ALTER TABLE SET through this method. Secrets are refused here and not
     * in the factory, because Flink adds all options and their values to a factory's error.
     */
    @Override
    public CatalogTable copy(Map<String, String> options) {
        if (origin == Origin.CATALOG) {
            options.forEach(this::refuseSecret);
        }
        return new CatalogTableWithOrigin(table.copy(options), origin, storageOptions);
    }

    private void refuseSecret(String key, String value) {
        if (!value.equals(getOptions().get(key)) && TableOptions.mayBeSecret(key, value)) {
            String path = getOptions().get(DeltaOptions.PATH.key());
            throw new IllegalArgumentException(
                    ("%s: '%s' may hold a secret. Flink shows hints in plans and operator names,"
                                    + " and everybody can read a table's options. Set it on the"
                                    + " catalog, or in Flink's configuration.")
                            .formatted(path == null ? "A system table" : "Table " + path, key));
        }
    }

    @Override
    public String toString() {
        return table.toString();
    }
}
