package io.deltaj.benchmark;

import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Spares the peers that use Hadoop two costs that only its local file system has: a checksum file
 * beside each file, and a {@code chmod} process for each.
 */
public final class PlainLocalFileSystem extends RawLocalFileSystem {
    @Override
    public String getScheme() {
        return "file";
    }

    @Override
    public void setPermission(Path path, FsPermission permission) {}
}
