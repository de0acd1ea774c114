package io.deltaj.storage;

import io.deltaj.common.Internal;

import java.util.Collection;
import java.util.Map;

/** The settings that one {@link StorageProvider} takes. {@link StorageSettings} joins them all. */
@Internal
public interface ProviderSettings {
    /** Returns the store's name for messages, such as "S3". */
    String storeName();

    /** Whether a key lies in this provider's namespace, even if it is misspelt. */
    boolean claims(String key);

    /** Whether a claimed key is one that the provider knows, in any of its spellings. */
    boolean knows(String key);

    /** Returns the documented keys, from which one is suggested for a misspelt key. */
    Collection<String> keys();

    /** Whether the value of a known key must be kept out of plans, logs and tables. */
    boolean isSecret(String key);

    /** Returns this provider's settings in Flink's configuration, spelt as table options. */
    Map<String, String> fromFlink(Map<String, String> configuration);

    /**
     * Returns {@code defaults} without those of this provider's settings that {@code given}
     * overrides under another key, such as another spelling or another set of credentials.
     */
    default Map<String, String> stillOpen(Map<String, String> given, Map<String, String> defaults) {
        return defaults;
    }

    /** Returns the settings that decide where, as whom or how safely a table is written. */
    default Map<String, String> decisive(Location table, Map<String, String> settings) {
        return Map.of();
    }
}
