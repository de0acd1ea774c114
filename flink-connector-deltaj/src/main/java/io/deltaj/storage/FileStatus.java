package io.deltaj.storage;

import io.deltaj.common.Internal;

/**
 * The metadata of a file, folder or link.
 *
 * @param modificationTime in milliseconds since the epoch; 0 for an object store's folders
 */
@Internal
public record FileStatus(Location location, Kind kind, long size, long modificationTime) {

    /** Only listings report symbolic links. Every other call follows them. */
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
