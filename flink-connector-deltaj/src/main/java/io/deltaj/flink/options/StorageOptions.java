package io.deltaj.flink.options;

import io.deltaj.common.DeltaException;
import io.deltaj.storage.StorageProvider;
import io.deltaj.storage.s3.S3Settings;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.configuration.GlobalConfiguration;
import org.jspecify.annotations.Nullable;

import java.util.Map;
import java.util.TreeMap;

/** Fills in the storage options that a table leaves open from Flink's configuration. */
@Internal
public final class StorageOptions {
    private static final String FLINK_PREFIX = "flink.";

    /** A LogStore reads its own settings, such as its DynamoDB table, under this prefix. */
    private static final String LOG_STORE_SETTINGS = "io.delta.storage.";

    private static @Nullable Map<String, String> configFile;

    private StorageOptions() {}

    /** Returns the options with the S3, Hadoop and LogStore settings of a configuration added. */
    public static Map<String, String> complete(
            Map<String, String> options, Map<String, String> flink) {
        Map<String, String> all = new TreeMap<>();
        flink.forEach(
                (key, value) -> {
                    if (key.startsWith(FLINK_PREFIX + StorageProvider.HADOOP_PREFIX)) {
                        all.put(key.substring(FLINK_PREFIX.length()), value);
                    } else if (key.startsWith(StorageProvider.LOG_STORE_PREFIX)) {
                        all.put(key, value);
                    } else if (key.startsWith(LOG_STORE_SETTINGS)) {
                        all.putIfAbsent(StorageProvider.HADOOP_PREFIX + key, value);
                    }
                });
        Map<String, String> cluster = S3Settings.overlay(S3Settings.fromFlink(flink), all);
        return S3Settings.overlay(options, cluster);
    }

    /** Completes options from the {@code config.yaml} that this process was started with. */
    public static Map<String, String> inThisProcess(Map<String, String> options) {
        return complete(options, configFile());
    }

    private static synchronized Map<String, String> configFile() {
        if (configFile == null) {
            try {
                configFile = GlobalConfiguration.loadConfiguration().toMap();
            } catch (RuntimeException e) {
                throw new DeltaException(
                        "Cannot read config.yaml in %s, which may hold storage settings. Repair the file, or correct FLINK_CONF_DIR."
                                .formatted(System.getenv(ConfigConstants.ENV_FLINK_CONF_DIR)),
                        e);
            }
        }
        return configFile;
    }
}
