package io.deltaj.storage.s3;

import io.deltaj.storage.Location;
import io.deltaj.storage.StorageProvider;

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
    /** Beginnings of names that Hadoop's S3A implements. */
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

    /** Beginnings of names that only Flink's Presto and native S3 file systems implement. */
    private static final List<String> OF_FLINK =
            List.of(
                    "sse.",
                    "kms-key-id",
                    "encryption-materials-provider",
                    "iam-role",
                    "assume-role.arn",
                    "credentials-provider",
                    "upload-acl-type");

    private static final String PROVIDER = "aws.credentials.provider";
    private static final String BUCKET = "bucket.";
    private static final Set<String> SWITCHED_OFF = Set.of("", "false", "none");

    /** The providers whose credentials the options or the SDK's own chain find too. */
    private static final Pattern USUAL_PROVIDER =
            Pattern.compile(
                    "(org\\.apache\\.hadoop|com\\.amazonaws|software\\.amazon)\\.[a-z0-9.]+(Default|Simple|Temporary|Environment|SystemPropert|WebIdentity|Profile|Container|EC2|Instance|IAMInstance)\\w*");

    private UnsupportedSettings() {}

    /** Whether a setting of this name may have to be refused. */
    static boolean includes(String name) {
        return name.equals(PROVIDER)
                || name.startsWith(BUCKET)
                || startsWithAny(name, OF_HADOOP)
                || startsWithAny(name, OF_FLINK);
    }

    static void refuseForOwnClient(Location location, Map<String, String> options) {
        String ownKey = StorageProvider.logStoreKey(location.scheme());
        for (String scheme : List.of("s3", "s3a", "s3n")) {
            if (StorageProvider.logStore(scheme, options).isPresent()) {
                throw new IllegalArgumentException(
                        "Cannot reach %s: a LogStore is named for %s:// only, and a commit here would go past it. Write the path with %s://, or set '%s' too."
                                .formatted(location, scheme, scheme, ownKey));
            }
        }
        refuseFlinkSettings(location, options);
        List<String> names = inEffect(location, options);
        if (!names.isEmpty()) {
            throw refusal(
                    location,
                    names.get(0),
                    "Name a LogStore by '%s' to go through Hadoop".formatted(ownKey));
        }
    }

    /** Neither deltaj's client nor Hadoop's knows these. */
    static void refuseFlinkSettings(Location location, Map<String, String> options) {
        for (String name : inEffect(location, options)) {
            if (startsWithAny(name, OF_FLINK)) {
                throw refusal(
                        location,
                        name,
                        "Use the bucket's default encryption and the AWS credential chain");
            }
        }
    }

    /** Returns the names of the settings that another client would apply to this bucket. */
    static List<String> inEffect(Location location, Map<String, String> options) {
        return options.entrySet().stream()
                .filter(option -> option.getKey().startsWith(S3Settings.S3A_OPTION))
                .filter(
                        option ->
                                !SWITCHED_OFF.contains(
                                        option.getValue().strip().toLowerCase(Locale.ROOT)))
                .map(option -> option.getKey().substring(S3Settings.S3A_OPTION.length()))
                .filter(UnsupportedSettings::includes)
                .filter(
                        name ->
                                !name.startsWith(BUCKET)
                                        || name.startsWith(BUCKET + location.authority() + "."))
                .filter(
                        name ->
                                !name.equals(PROVIDER)
                                        || !areUsual(
                                                options.getOrDefault(
                                                        S3Settings.S3A_OPTION + name, "")))
                .sorted()
                .toList();
    }

    private static boolean areUsual(String providers) {
        return Stream.of(providers.split(","))
                .allMatch(provider -> USUAL_PROVIDER.matcher(provider.strip()).matches());
    }

    private static boolean startsWithAny(String name, List<String> beginnings) {
        return beginnings.stream().anyMatch(name::startsWith);
    }

    private static IllegalArgumentException refusal(Location location, String name, String remedy) {
        return new IllegalArgumentException(
                "Cannot reach %s: deltaj does not follow the S3 setting '%s', which is in the options, Flink's configuration or core-site.xml. %s, or set the option '%s' = '' to do without it."
                        .formatted(location, name, remedy, S3Settings.S3A_OPTION + name));
    }
}
