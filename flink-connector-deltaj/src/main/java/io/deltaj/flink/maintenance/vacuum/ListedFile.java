package io.deltaj.flink.maintenance.vacuum;

import org.apache.flink.annotation.Internal;

import java.util.List;

/** A file in a table's folder, by its path from the root. */
@Internal
public record ListedFile(String path, long size) {

    public static long bytes(List<ListedFile> files) {
        return files.stream().mapToLong(ListedFile::size).sum();
    }
}
