package io.deltaj.storage.s3;

import io.deltaj.storage.Location;
import io.deltaj.storage.StorageSettings;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Refuses the settings of other S3 clients that deltaj's client does not implement, where ignoring
 * one would write under another identity, without encryption, or without excluding other writers. A
 * name here is what follows {@code fs.s3a.}, {@code s3.} or another client's prefix.
 */
final class UnsupportedSettings {
    private static final String PROVIDER = "aws.credentials.provider";
    private static final String PRESTO_PROVIDER = "credentials-provider";

    /** Prefixes of the settings that Hadoop's S3A implements. */
    private static final List<String> OF_HADOOP =
            List.of(
                    "server-side-encryption",
                    "encryption.",
                    "assumed.role.arn",
                    "delegation.token.binding",
                    "security.credential.provider.path",
                    "custom.signers",
                    "acl.default",
                    "endpoint.fips",
                    "proxy.host");

    /** Prefixes of the settings that only Flink's Presto and native S3 file systems implement. */
    private static final List<String> OF_FLINK =
            List.of(
                    "sse.",
                    "kms-key-id",
                    "encryption-materials-provider",
                    "iam-role",
                    "assume-role.arn",
                    PRESTO_PROVIDER,
                    "upload-acl-type");

    private static final Set<String> SWITCHED_OFF = Set.of("", "false", "none");

    /**
     * Credential providers that need no refusal, because the options or the SDK's default chain
     * find the same credentials.
     */
    private static final Pattern USUAL_PROVIDER =
            Pattern.compile(
                    "(org\\.apache\\.hadoop|com\\.amazonaws|software\\.amazon)\\.[a-z0-9.]+(Default|Simple|Temporary|Environment|SystemPropert|WebIdentity|Profile|Container|EC2|Instance|IAMInstance)\\w*");

    private UnsupportedSettings() {}

    /** Whether a setting of this name may have to be refused. */
    static boolean includes(String name) {
        return name.equals(PROVIDER)
                || name.startsWith(BucketSettings.PREFIX)
                || startsWithAny(name, OF_HADOOP)
                || startsWithAny(name, OF_FLINK);
    }

    static void refuseForOwnClient(Location location, Map<String, String> options) {
        String ownKey = StorageSettings.logStoreKey(location.scheme());
        for (String scheme : List.of("s3", "s3a", "s3n")) {
            if (StorageSettings.logStore(scheme, options).isPresent()) {
                throw new IllegalArgumentException(
                        "Cannot reach %s: a LogStore is named for %s:// only, and a commit here would go past it. Write the path with %s://, or set '%s' too."
                                .formatted(location, scheme, scheme, ownKey));
            }
        }
        refuseFlinkSettings(location, options);
        boolean encrypts = S3Encryption.of(location.authority(), options) != null;
        for (Map.Entry<String, String> setting : inEffect(location, options).entrySet()) {
            if (!(encrypts && S3Encryption.isSetting(setting.getKey()))) {
                throw refusal(
                        location,
                        setting,
                        "Name a LogStore by '%s' to go through Hadoop".formatted(ownKey));
            }
        }
    }

    /**
     * Refuses the settings of Flink's own S3 file systems, which neither deltaj's client nor
     * Hadoop's implements.
     */
    static void refuseFlinkSettings(Location location, Map<String, String> options) {
        for (Map.Entry<String, String> setting : inEffect(location, options).entrySet()) {
            if (startsWithAny(setting.getKey(), OF_FLINK)) {
                throw refusal(
                        location,
                        setting,
                        "Use Hadoop's settings for encryption, and the AWS credential chain");
            }
        }
    }

    /**
     * Returns the keys, by name, of the settings that another client would apply to this bucket.
     */
    static Map<String, String> inEffect(Location location, Map<String, String> options) {
        Map<String, String> keys = BucketSettings.keysByName(location.authority(), options);
        keys.entrySet()
                .removeIf(
                        setting ->
                                !matters(
                                        setting.getKey(),
                                        options.getOrDefault(setting.getValue(), "")));
        return keys;
    }

    private static boolean matters(String name, String value) {
        boolean provider = name.equals(PROVIDER) || name.equals(PRESTO_PROVIDER);
        return includes(name) && !isSwitchedOff(value) && !(provider && areUsual(value));
    }

    static boolean isSwitchedOff(String value) {
        return SWITCHED_OFF.contains(value.strip().toLowerCase(Locale.ROOT));
    }

    private static boolean areUsual(String providers) {
        return Stream.of(providers.split(","))
                .allMatch(provider -> USUAL_PROVIDER.matcher(provider.strip()).matches());
    }

    private static boolean startsWithAny(String name, List<String> beginnings) {
        return beginnings.stream().anyMatch(name::startsWith);
    }

    private static IllegalArgumentException refusal(
            Location location, Map.Entry<String, String> setting, String remedy) {
        return new IllegalArgumentException(
                "Cannot reach %s: deltaj does not follow the S3 setting '%s', which is in the options, Flink's configuration or core-site.xml. %s, or set the option '%s' = '' to do without it."
                        .formatted(location, setting.getKey(), remedy, setting.getValue()));
    }
}
