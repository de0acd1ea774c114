package io.deltaj.storage.s3;

import io.deltaj.common.Internal;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;
import io.deltaj.storage.StorageProvider;

import java.util.Map;

/** Serves {@code s3://} and {@code s3a://}, unless the options ask for a LogStore. */
@Internal
public final class S3StorageProvider implements StorageProvider {
    @Override
    public boolean handles(String scheme, Map<String, String> options) {
        return (scheme.equals("s3") || scheme.equals("s3a"))
                && StorageProvider.logStore(scheme, options).isEmpty();
    }

    @Override
    public Storage connect(Location location, Map<String, String> options) {
        if (location.authority().isEmpty()) {
            throw new IllegalArgumentException(
                    "The path %s names no bucket. Write s3://bucket/folder.".formatted(location));
        }
        HadoopOnlySettings.refuse(location, options);
        return new S3Storage(S3Connection.to(S3Settings.of(location, options)));
    }
}
