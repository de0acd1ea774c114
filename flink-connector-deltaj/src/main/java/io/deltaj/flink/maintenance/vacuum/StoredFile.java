package io.deltaj.flink.maintenance.vacuum;

import org.apache.flink.annotation.Internal;

import java.util.List;

/** A file in a table's folder, by its path from the root. */
@Internal
public record StoredFile(String path, long size) {

    public static long bytes(List<StoredFile> files) {
        return files.stream().mapToLong(StoredFile::size).sum();
    }
}
