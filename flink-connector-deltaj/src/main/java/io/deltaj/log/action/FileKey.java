package io.deltaj.log.action;

import io.deltaj.common.Supported;
import io.deltaj.storage.PercentEncoding;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;

/**
 * The identity of a file in the log.
 *
 * @param path decoded, and without a {@code file:} scheme, since writers spell one path in several
 *     ways. Use it only for comparison
 */
@Supported
public record FileKey(String path, @Nullable String deletionVectorId) implements Serializable {
    private static final String LOCAL = "file:";

    public static FileKey of(String uri, @Nullable DeletionVectorDescriptor vector) {
        String path = uri;
        if (path.startsWith(LOCAL + "///")) {
            path = path.substring(LOCAL.length() + 2);
        } else if (path.startsWith(LOCAL + "/") && !path.startsWith(LOCAL + "//")) {
            path = path.substring(LOCAL.length());
        }
        return new FileKey(PercentEncoding.decode(path), vector == null ? null : vector.uniqueId());
    }
}
