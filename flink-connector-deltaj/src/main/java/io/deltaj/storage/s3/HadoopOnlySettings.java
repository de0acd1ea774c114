package io.deltaj.storage.s3;

import io.deltaj.storage.Location;
import io.deltaj.storage.StorageProvider;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Refuses what only Hadoop would follow, where passing over it would write under another identity,
 * without encryption, or without excluding other writers.
 */
final class HadoopOnlySettings {
    private static final String S3A = "hadoop.fs.s3a.";
    private static final List<String> PROTECTING =
            List.of("server-side-encryption", "encryption.", "assumed.role.arn");

    /** The providers whose credentials the options or the SDK's own chain find too. */
    private static final Pattern USUAL_PROVIDER =
            Pattern.compile(
                    "(org\\.apache\\.hadoop|com\\.amazonaws|software\\.amazon)\\.[a-z0-9.]+(Default|Simple|Temporary|Environment|SystemPropert|WebIdentity|Profile|Container|EC2|Instance|IAMInstance)\\w*");

    private HadoopOnlySettings() {}

    static void refuse(Location location, Map<String, String> options) {
        String ownKey = StorageProvider.logStoreKey(location.scheme());
        for (String scheme : List.of("s3", "s3a", "s3n")) {
            if (StorageProvider.logStore(scheme, options).isPresent()) {
                throw new IllegalArgumentException(
                        "Cannot reach %s: a LogStore is named for %s:// only, and a commit here would go past it. Write the path with %s://, or set '%s' too."
                                .formatted(location, scheme, scheme, ownKey));
            }
        }
        options.forEach(
                (key, value) -> {
                    if (key.startsWith(S3A)
                            && !value.isBlank()
                            && matters(key.substring(S3A.length()), value, location.authority())) {
                        throw new IllegalArgumentException(
                                "Cannot reach %s: deltaj's S3 client does not follow '%s'. Name a LogStore by '%s' to go through Hadoop, or set that option to '' to do without."
                                        .formatted(location, key, ownKey));
                    }
                });
    }

    private static boolean matters(String name, String value, String bucket) {
        if (name.equals("aws.credentials.provider")) {
            return !Stream.of(value.split(","))
                    .allMatch(provider -> USUAL_PROVIDER.matcher(provider.strip()).matches());
        }
        return name.startsWith("bucket." + bucket + ".")
                || PROTECTING.stream().anyMatch(name::startsWith);
    }
}
