package io.deltaj.flink.table;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.table.catalog.DeltaCatalog;
import io.deltaj.flink.table.directory.TableDirectory;
import io.deltaj.flink.table.directory.Warehouse;
import io.deltaj.flink.table.schema.WithClause;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.factories.CatalogFactory;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Creates catalogs of {@code 'type' = 'deltaj'}. */
@Internal
public final class DeltaCatalogFactory implements CatalogFactory {
    private static final ConfigOption<String> WAREHOUSE =
            ConfigOptions.key("warehouse")
                    .stringType()
                    .noDefaultValue()
                    .withDescription("The folder that holds the databases.");

    private static final ConfigOption<String> DEFAULT_DATABASE =
            ConfigOptions.key("default-database")
                    .stringType()
                    .defaultValue(TableDirectory.DEFAULT_DATABASE)
                    .withDescription("The database that USE CATALOG selects.");

    private static final List<String> KEYS =
            List.of(WAREHOUSE.key(), DEFAULT_DATABASE.key(), "type", "property-version");

    @Override
    public String factoryIdentifier() {
        return WithClause.CONNECTOR;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(WAREHOUSE);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of(DEFAULT_DATABASE);
    }

    @Override
    public Catalog createCatalog(Context context) {
        Map<String, String> options = context.getOptions();
        Map<String, String> storage = new TreeMap<>(options);
        storage.keySet().removeAll(KEYS);
        for (String key : storage.keySet()) {
            Optional<String> problem = TableOptions.storageKeyProblem(key, KEYS);
            if (problem.isPresent()) {
                throw new IllegalArgumentException(
                        "Catalog " + context.getName() + ": " + problem.get());
            }
        }
        String root = options.getOrDefault(WAREHOUSE.key(), "");
        if (root.isBlank()) {
            throw new IllegalArgumentException(
                    "Catalog %s needs the option 'warehouse'. Set it to the folder of its databases."
                            .formatted(context.getName()));
        }
        return new DeltaCatalog(
                context.getName(),
                new Warehouse(Location.parse(root), storage),
                options.getOrDefault(DEFAULT_DATABASE.key(), DEFAULT_DATABASE.defaultValue()),
                context.getConfiguration());
    }
}
