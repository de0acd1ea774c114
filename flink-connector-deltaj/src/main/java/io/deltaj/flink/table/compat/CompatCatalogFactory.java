package io.deltaj.flink.table.compat;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.factories.CatalogFactory;

import java.util.List;
import java.util.Map;
import java.util.Set;

/** Creates catalogs of {@code 'type' = 'delta-catalog'}. */
@Internal
public final class CompatCatalogFactory implements CatalogFactory {
    private static final String KIND = "catalog-type";
    private static final String IN_MEMORY = "in-memory";
    private static final String DEFAULT_DATABASE = "default-database";
    private static final List<String> KEYS =
            List.of("type", "property-version", KIND, DEFAULT_DATABASE);

    @Override
    public String factoryIdentifier() {
        return "delta-catalog";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    @Override
    public Catalog createCatalog(Context context) {
        Map<String, String> options = context.getOptions();
        String kind = options.getOrDefault(KIND, IN_MEMORY);
        if (!kind.equalsIgnoreCase(IN_MEMORY)) {
            throw new IllegalArgumentException(
                    "Catalog %s: '%s' = '%s' has no counterpart. Use '%s', or a catalog of 'type' = 'deltaj', which outlasts the session."
                            .formatted(context.getName(), KIND, kind, IN_MEMORY));
        }
        for (String key : options.keySet()) {
            if (!KEYS.contains(key)) {
                throw new IllegalArgumentException(
                        "Catalog %s: the option '%s' has no counterpart. A 'delta-catalog' takes '%s' and '%s'."
                                .formatted(context.getName(), key, KIND, DEFAULT_DATABASE));
            }
        }
        return new CompatCatalog(
                context.getName(),
                options.getOrDefault(DEFAULT_DATABASE, "default"),
                context.getConfiguration());
    }
}
