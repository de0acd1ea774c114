package io.deltaj.flink.options;

import io.deltaj.common.DeltaException;
import io.deltaj.storage.StorageProvider;
import io.deltaj.storage.s3.S3Settings;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.configuration.GlobalConfiguration;
import org.jspecify.annotations.Nullable;

import java.util.Map;
import java.util.Optional;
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

    /**
     * A DataStream sink is built without its job's configuration, and knows only {@code
     * config.yaml}. Refuses a job whose configuration names a LogStore or an S3 setting that the
     * sink would therefore ignore.
     */
    public static void requireKnownToSink(TableOptions sink, Map<String, String> job) {
        String scheme = sink.location().scheme();
        Map<String, String> known = sink.storageOptions();
        Map<String, String> own = new TreeMap<>(sink.asMap());
        own.keySet().removeIf(key -> !TableOptions.isStorageKey(key));
        Map<String, String> wanted = inThisProcess(complete(own, job));
        Optional<String> logStore = StorageProvider.logStore(scheme, wanted);
        if (logStore.isPresent() && !logStore.equals(StorageProvider.logStore(scheme, known))) {
            throw sink.invalid(
                    "the job's configuration names the LogStore %s, but the sink would commit without it. Give '%s' as an option of the sink, or in config.yaml."
                            .formatted(logStore.get(), StorageProvider.logStoreKey(scheme)));
        }
        Map<String, String> used = S3Settings.decisive(sink.location(), known);
        Map<String, String> missed = S3Settings.decisive(sink.location(), wanted);
        missed.entrySet()
                .removeIf(
                        setting ->
                                setting.getValue().equals(used.getOrDefault(setting.getKey(), "")));
        if (!missed.isEmpty()) {
            throw sink.invalid(
                    "the job's configuration has the S3 settings %s, but the sink would write without them. Give them as options of the sink, empty if they are not meant for it, or in config.yaml."
                            .formatted(missed.keySet()));
        }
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
