package io.deltaj.storage;

import io.deltaj.common.Internal;

import java.util.Map;

/** Adds a scheme to {@link Storage#of}. Found by {@link java.util.ServiceLoader}. */
@Internal
public interface StorageProvider {

    boolean handles(String scheme);

    /** Connects to the store of this location's scheme and authority. */
    Storage connect(Location location, Map<String, String> options);
}
