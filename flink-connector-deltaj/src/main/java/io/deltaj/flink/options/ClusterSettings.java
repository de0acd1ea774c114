package io.deltaj.flink.options;

import io.deltaj.common.DeltaException;
import io.deltaj.storage.ProviderSettings;
import io.deltaj.storage.StorageSettings;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.configuration.GlobalConfiguration;
import org.jspecify.annotations.Nullable;

import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The storage settings in the {@code config.yaml} of this process. */
@Internal
public final class ClusterSettings {
    private static @Nullable Map<String, String> configFile;

    private ClusterSettings() {}

    /** Completes options from the {@code config.yaml} that this process was started with. */
    public static Map<String, String> inThisProcess(Map<String, String> options) {
        return StorageSettings.withFlink(options, configFile());
    }

    /**
     * A DataStream sink is built without its job's configuration, and knows only {@code
     * config.yaml}. Refuses a job whose configuration names a LogStore or another storage setting
     * that the sink would therefore ignore.
     */
    public static void requireKnownToSink(TableOptions sink, Map<String, String> job) {
        TableRef table = sink.table();
        String scheme = table.location().scheme();
        Map<String, String> known = inThisProcess(table.storageSettings());
        Map<String, String> wanted =
                inThisProcess(StorageSettings.withFlink(table.storageSettings(), job));
        Optional<String> logStore = StorageSettings.logStore(scheme, wanted);
        if (logStore.isPresent() && !logStore.equals(StorageSettings.logStore(scheme, known))) {
            throw sink.invalid(
                            "the job's configuration names the LogStore %s, but the sink would commit without it",
                            logStore.get())
                    .remedy(
                            "Give '%s' as an option of the sink, or in config.yaml",
                            StorageSettings.logStoreKey(scheme));
        }
        for (ProviderSettings store : StorageSettings.declared()) {
            Map<String, String> used = store.decisive(table.location(), known);
            Map<String, String> missed = new TreeMap<>(store.decisive(table.location(), wanted));
            missed.entrySet()
                    .removeIf(
                            setting ->
                                    setting.getValue()
                                            .equals(used.getOrDefault(setting.getKey(), "")));
            if (!missed.isEmpty()) {
                throw sink.invalid(
                                "the job's configuration has the %s settings %s, but the sink would write without them",
                                store.storeName(), missed.keySet())
                        .remedy(
                                "Give them as options of the sink, empty if they are not meant for it, or in config.yaml");
            }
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
