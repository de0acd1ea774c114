package io.deltaj.flink.sink.committable;

import io.deltaj.log.action.AddFile;

import org.apache.flink.annotation.Internal;

import java.util.List;

/**
 * What one flush of one writer made durable. It is stored in checkpoints.
 *
 * <p>If the table changes so that the data files no longer suit it, the committer writes their live
 * rows to new files. It cannot do that for a result with details, which may describe the files, and
 * fails instead.
 *
 * @param files new data files
 * @param sideFiles other files that the commit needs, as encoded URIs relative to the table. A
 *     restore checks that they still exist
 * @param details bytes for the mode's committer, starting with a version of the mode's own
 */
@Internal
@SuppressWarnings("ArrayRecordComponent") // Opaque bytes, never compared or changed.
public record WriteResult(List<AddFile> files, List<String> sideFiles, byte[] details) {
    public static final WriteResult EMPTY = of(List.of());

    public WriteResult {
        files = List.copyOf(files);
        sideFiles = List.copyOf(sideFiles);
    }

    public static WriteResult of(List<AddFile> files) {
        return new WriteResult(files, List.of(), new byte[0]);
    }

    public boolean isEmpty() {
        return files.isEmpty() && sideFiles.isEmpty() && details.length == 0;
    }
}
