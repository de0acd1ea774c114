package io.deltaj.storage;

import io.deltaj.common.Internal;

import java.util.Map;
import java.util.Optional;

/** Adds schemes to {@link Storage#of}. Found by {@link java.util.ServiceLoader}. */
@Internal
public interface StorageProvider {
    /**
     * Followed by a scheme and {@code .impl}, this option names a LogStore class to commit with.
     */
    String LOG_STORE_PREFIX = "delta.logStore.";

    /** Followed by the name of a Hadoop property, this option sets that property. */
    String HADOOP_PREFIX = "hadoop.";

    static String logStoreKey(String scheme) {
        return LOG_STORE_PREFIX + scheme + ".impl";
    }

    /** Returns the LogStore that an option, or else a Hadoop setting among them, names. */
    static Optional<String> logStore(String scheme, Map<String, String> options) {
        String key = logStoreKey(scheme);
        return Optional.ofNullable(options.getOrDefault(key, options.get(HADOOP_PREFIX + key)))
                .map(String::strip)
                .filter(name -> !name.isEmpty());
    }

    boolean handles(String scheme, Map<String, String> options);

    /** Whether this provider comes into play only when no other handles a scheme. */
    default boolean isFallback() {
        return false;
    }

    /** Returns the options, with what this provider takes from {@code core-site.xml} added. */
    default Map<String, String> withCoreSite(
            Location location, Map<String, String> options, Map<String, String> coreSite) {
        return options;
    }

    /** Connects to the store of this location's scheme and authority. */
    Storage connect(Location location, Map<String, String> options);
}
