package io.deltaj.storage.s3;

import io.deltaj.common.Internal;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;
import io.deltaj.storage.StorageProvider;

import java.util.Map;
import java.util.regex.Pattern;

/** Serves {@code s3://} and {@code s3a://}, unless the options ask for a LogStore. */
@Internal
public final class S3StorageProvider implements StorageProvider {
    /** AWS reserves these endings for directory buckets and their access points. */
    private static final Pattern DIRECTORY_BUCKET = Pattern.compile(".*--xa?-s3");

    @Override
    public boolean handles(String scheme, Map<String, String> options) {
        return (scheme.equals("s3") || scheme.equals("s3a"))
                && StorageProvider.logStore(scheme, options).isEmpty();
    }

    @Override
    public Map<String, String> withCoreSite(
            Location location, Map<String, String> options, Map<String, String> coreSite) {
        S3Settings.inherited(options, coreSite)
                .forEach(
                        (key, value) -> {
                            if (value.contains("${")) {
                                throw new IllegalArgumentException(
                                        "Cannot reach %s: core-site.xml gives '%s' as a variable, which deltaj does not expand. Set it in Flink's configuration or as an option."
                                                .formatted(location, key));
                            }
                        });
        return S3Settings.overlay(options, coreSite);
    }

    @Override
    public Storage connect(Location location, Map<String, String> options) {
        if (location.authority().isEmpty()) {
            throw new IllegalArgumentException(
                    "The path %s names no bucket. Write s3://bucket/folder.".formatted(location));
        }
        if (DIRECTORY_BUCKET.matcher(location.authority()).matches()) {
            throw new IllegalArgumentException(
                    "Cannot reach %s: a directory bucket lists its keys in no order, so commits could be missed. Keep the table in a general purpose bucket."
                            .formatted(location));
        }
        UnsupportedSettings.refuseForOwnClient(location, options);
        return new S3Storage(S3Connection.to(S3Settings.of(location, options)));
    }
}
