package io.deltaj.flink.table.schema;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.constraint.Constraints;
import io.deltaj.log.feature.UserProperties;
import io.deltaj.storage.Location;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.factories.FactoryUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The WITH clause of a catalog's table, as table properties. */
@Internal
public final class StoredOptions {
    private static final Logger LOG = LoggerFactory.getLogger(StoredOptions.class);
    private static final String PREFIX = "deltaj.option.";

    /** These say where one job reads or how it recovers. Stored, they would apply to every job. */
    private static final Set<String> OF_ONE_JOB =
            Stream.of(
                            DeltaOptions.SCAN_VERSION,
                            DeltaOptions.SCAN_TIMESTAMP,
                            DeltaOptions.SCAN_READ_OPTIMIZED,
                            DeltaOptions.SCAN_START_VERSION,
                            DeltaOptions.SCAN_START_TIMESTAMP,
                            DeltaOptions.SCAN_START_OFFSET,
                            DeltaOptions.SCAN_END_VERSION,
                            DeltaOptions.SCAN_END_TIMESTAMP,
                            DeltaOptions.SCAN_CONSUMER_ID,
                            DeltaOptions.SINK_ON_STALE_STATE)
                    .map(ConfigOption::key)
                    .collect(Collectors.toUnmodifiableSet());

    private StoredOptions() {}

    /** Returns the property that holds an option. */
    public static String propertyOf(String key) {
        return TableOptions.isPropertyKey(key) ? key : PREFIX + key;
    }

    /** Refuses a key that is neither an option nor a property. */
    public static void checkKey(TableOptions table, String key) {
        boolean known =
                Stream.concat(TableOptions.declared().stream(), SqlTable.PLANNER_OPTIONS.stream())
                        .anyMatch(option -> option.key().equals(key));
        if (!known) {
            TableOptions.of(Map.of(DeltaOptions.PATH.key(), table.location().toString(), key, ""));
        }
    }

    /** Checks options, and returns the properties that hold all but connector and path. */
    public static Map<String, String> toProperties(TableOptions table, Map<String, String> given) {
        Map<String, String> options = new TreeMap<>(given);
        options.put(DeltaOptions.PATH.key(), table.location().toString());
        SqlTable.parseOptions(options);
        options.remove(DeltaOptions.PATH.key());
        options.remove(FactoryUtil.CONNECTOR.key());
        Map<String, String> properties = new TreeMap<>();
        options.forEach(
                (key, value) -> {
                    if (TableOptions.isStorageKey(key)) {
                        throw table.invalid(
                                "'%s' is never stored with a table. Set it on the catalog."
                                        .formatted(key));
                    }
                    if (OF_ONE_JOB.contains(key)) {
                        throw table.invalid(
                                "'%s' concerns one job, and cannot be stored for all who use the table. Give it as a hint or in a temporary table; after LIKE, write (EXCLUDING OPTIONS)."
                                        .formatted(key));
                    }
                    if (key.startsWith("deltaj.") && !isUsersProperty(key)) {
                        throw table.invalid(
                                "'%s' is reserved for the catalog. Remove it.".formatted(key));
                    }
                    properties.put(propertyOf(key), value);
                });
        return properties;
    }

    /**
     * Returns what CREATE TABLE would take to make such a table. Anyone who can write a table can
     * set its properties, so they never decide where a reader connects.
     */
    static Map<String, String> read(Location location, Map<String, String> properties) {
        Map<String, String> options = new TreeMap<>();
        properties.forEach(
                (key, value) -> {
                    if (value != null && key.startsWith(PREFIX)) {
                        options.put(key.substring(PREFIX.length()), value);
                    } else if (value != null && isUsersProperty(key)) {
                        options.put(key, value);
                    }
                });
        for (String key : OF_ONE_JOB) {
            if (options.remove(key) != null) {
                LOG.warn(
                        "Table {} stores '{}', which concerns one job and is ignored. Give it as a"
                                + " hint, and remove it with ALTER TABLE RESET.",
                        location,
                        key);
            }
        }
        options.keySet().removeIf(TableOptions::isStorageKey);
        options.keySet().removeIf(UserProperties::isManaged);
        options.put(FactoryUtil.CONNECTOR.key(), SqlTable.CONNECTOR);
        options.put(DeltaOptions.PATH.key(), location.toString());
        return options;
    }

    private static boolean isUsersProperty(String key) {
        return key.startsWith("delta.")
                || UserProperties.canonicalKey(key).equals(Constraints.TIME_ZONE_PROPERTY);
    }
}
