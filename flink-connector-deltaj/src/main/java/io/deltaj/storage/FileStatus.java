package io.deltaj.storage;

import io.deltaj.common.Internal;

/**
 * What a store says of one name.
 *
 * @param modificationTime in milliseconds since the epoch; 0 for an object store's folders
 */
@Internal
public record FileStatus(Location location, Kind kind, long size, long modificationTime) {

    /** A link is a symbolic link. Only listings report it; every other call follows it. */
    public enum Kind {
        FILE,
        DIRECTORY,
        LINK
    }

    public String name() {
        return location.name();
    }

    public boolean isDirectory() {
        return kind == Kind.DIRECTORY;
    }
}
