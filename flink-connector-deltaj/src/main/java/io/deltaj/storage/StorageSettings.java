package io.deltaj.storage;

import io.deltaj.common.Internal;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Answers questions about storage settings by asking each provider about its own. */
@Internal
public final class StorageSettings {
    /** Followed by the name of a Hadoop property, this option sets that property. */
    public static final String HADOOP_PREFIX = "hadoop.";

    /**
     * Followed by a scheme and {@code .impl}, this option names a LogStore class to commit with.
     */
    public static final String LOG_STORE_PREFIX = "delta.logStore.";

    private static final Pattern SECRET_WORDS =
            Pattern.compile(
                    "(?i)secret|passw|pwd|token|credential|key|sas|auth|signature|header|jaas"
                            + "|connection.?string|external.?id");

    private static final List<ProviderSettings> DECLARED =
            RoutingStorage.PROVIDERS.stream()
                    .flatMap(provider -> provider.settings().stream())
                    .toList();

    private StorageSettings() {}

    /** Whether a key configures a store. Such values are never stored or logged. */
    public static boolean isKey(String key) {
        return ownerOf(key).isPresent();
    }

    /** Returns the keys that a misspelt storage key may have meant, or none if it is known. */
    public static Collection<String> alternativesTo(String key) {
        return ownerOf(key)
                .filter(owner -> !owner.knows(key))
                .map(ProviderSettings::keys)
                .orElse(List.of());
    }

    /** Whether a key holds a credential. A key that no provider knows is judged by its name. */
    public static boolean isSecret(String key) {
        return ownerOf(key)
                .filter(owner -> owner.knows(key))
                .map(owner -> owner.isSecret(key))
                .orElseGet(() -> isNamedLikeASecret(key));
    }

    /** Judges a key whose meaning is unknown, and errs on the side of secrecy. */
    public static boolean isNamedLikeASecret(String key) {
        return SECRET_WORDS.matcher(key).find();
    }

    /** Returns {@code given}, together with those of {@code defaults} that it does not override. */
    public static Map<String, String> overlay(
            Map<String, String> given, Map<String, String> defaults) {
        Map<String, String> open = defaults;
        for (ProviderSettings provider : DECLARED) {
            open = provider.stillOpen(given, open);
        }
        Map<String, String> all = new TreeMap<>(open);
        all.putAll(given);
        return all;
    }

    /** Returns the options, completed with the storage settings in Flink's configuration. */
    public static Map<String, String> withFlink(
            Map<String, String> options, Map<String, String> configuration) {
        Map<String, String> cluster = Map.of();
        for (ProviderSettings provider : DECLARED) {
            cluster = overlay(cluster, provider.fromFlink(configuration));
        }
        return overlay(options, cluster);
    }

    /** Returns every provider's declaration, the fallback's last. */
    public static List<ProviderSettings> declared() {
        return DECLARED;
    }

    public static String logStoreKey(String scheme) {
        return LOG_STORE_PREFIX + scheme + ".impl";
    }

    /** Returns the LogStore that an option, or else a Hadoop setting among the options, names. */
    public static Optional<String> logStore(String scheme, Map<String, String> options) {
        String key = logStoreKey(scheme);
        return Optional.ofNullable(options.getOrDefault(key, options.get(HADOOP_PREFIX + key)))
                .map(String::strip)
                .filter(name -> !name.isEmpty());
    }

    private static Optional<ProviderSettings> ownerOf(String key) {
        return DECLARED.stream().filter(provider -> provider.claims(key)).findFirst();
    }
}
