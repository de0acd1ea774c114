package io.deltaj.flink.options;

import io.deltaj.storage.StorageProvider;
import io.deltaj.storage.s3.S3Settings;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.GlobalConfiguration;

import java.util.Map;
import java.util.TreeMap;

/** Fills in the storage options that a table leaves open from Flink's configuration. */
@Internal
public final class StorageOptions {
    private static final String FLINK_PREFIX = "flink.";

    private StorageOptions() {}

    /** Returns the options with the S3, Hadoop and LogStore settings of a configuration added. */
    public static Map<String, String> complete(
            Map<String, String> options, Map<String, String> flink) {
        Map<String, String> all = new TreeMap<>();
        flink.forEach(
                (key, value) -> {
                    if (key.startsWith(FLINK_PREFIX + "hadoop.")) {
                        all.put(key.substring(FLINK_PREFIX.length()), value);
                    } else if (key.startsWith(StorageProvider.LOG_STORE_PREFIX)) {
                        all.put(key, value);
                    }
                });
        Map<String, String> cluster =
                S3Settings.overlay(S3Settings.inherited(Map.of(), flink), all);
        return S3Settings.overlay(options, cluster);
    }

    /** Completes options from the {@code config.yaml} that this process was started with. */
    public static Map<String, String> inThisProcess(Map<String, String> options) {
        return complete(options, Started.CONFIGURATION);
    }

    private static final class Started {
        static final Map<String, String> CONFIGURATION = load();

        private static Map<String, String> load() {
            try {
                return GlobalConfiguration.loadConfiguration().toMap();
            } catch (RuntimeException noConfigurationThere) {
                return Map.of();
            }
        }
    }
}
