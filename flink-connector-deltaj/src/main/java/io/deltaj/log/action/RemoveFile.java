package io.deltaj.log.action;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;

import org.jspecify.annotations.Nullable;

import java.util.Map;

/**
 * Removes a file from the table, and stays in the log as its tombstone. Create one with {@link
 * AddFile#remove}.
 *
 * @param extendedFileMetadata whether partition values and size are given; early writers gave only
 *     the path
 */
@Supported
public record RemoveFile(
        String path,
        @Nullable Long deletionTimestamp,
        boolean dataChange,
        boolean extendedFileMetadata,
        Map<String, String> partitionValues,
        @Nullable Long size,
        @Nullable String stats,
        Map<String, String> tags,
        @Nullable DeletionVectorDescriptor deletionVector,
        @Nullable Long baseRowId,
        @Nullable Long defaultRowCommitVersion)
        implements FileAction {

    @Internal
    public RemoveFile {
        partitionValues = OrderedMaps.copyOf(partitionValues);
        tags = OrderedMaps.copyOf(tags);
    }

    public FileKey key() {
        return FileKey.of(path, deletionVector);
    }

    /** Returns whether the file was removed after a time; false if the deletion time is unknown. */
    public boolean removedAfter(long timestamp) {
        return deletionTimestamp != null && deletionTimestamp > timestamp;
    }

    public RemoveFile withDataChange(boolean changesData) {
        return new RemoveFile(
                path,
                deletionTimestamp,
                changesData,
                extendedFileMetadata,
                partitionValues,
                size,
                stats,
                tags,
                deletionVector,
                baseRowId,
                defaultRowCommitVersion);
    }
}
