package io.deltaj.log.action;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;

import org.jspecify.annotations.Nullable;

import java.util.Map;

/**
 * A data file that belongs to the table. The rows in its deletion vector count as deleted.
 *
 * @param stats the file's statistics as JSON text
 */
@Supported
public record AddFile(
        String path,
        Map<String, String> partitionValues,
        long size,
        long modificationTime,
        boolean dataChange,
        @Nullable String stats,
        Map<String, String> tags,
        @Nullable DeletionVectorDescriptor deletionVector,
        @Nullable Long baseRowId,
        @Nullable Long defaultRowCommitVersion,
        @Nullable String clusteringProvider)
        implements FileAction {

    @Internal
    public AddFile {
        partitionValues = OrderedMaps.copyOf(partitionValues);
        tags = OrderedMaps.copyOf(tags);
    }

    /** Returns a file of new rows, without statistics. */
    public static AddFile of(
            String path, Map<String, String> partitionValues, long size, long modificationTime) {
        return new AddFile(
                path,
                partitionValues,
                size,
                modificationTime,
                true,
                null,
                Map.of(),
                null,
                null,
                null,
                null);
    }

    public FileKey key() {
        return FileKey.of(path, deletionVector);
    }

    /** Returns the action that takes this file out of the table. */
    public RemoveFile remove(long timestamp, boolean changesData) {
        return new RemoveFile(
                path,
                timestamp,
                changesData,
                true,
                partitionValues,
                size,
                stats,
                tags,
                deletionVector,
                baseRowId,
                defaultRowCommitVersion);
    }

    @Internal
    public AddFile withPath(String newPath) {
        return new AddFile(
                newPath,
                partitionValues,
                size,
                modificationTime,
                dataChange,
                stats,
                tags,
                deletionVector,
                baseRowId,
                defaultRowCommitVersion,
                clusteringProvider);
    }

    public AddFile withDataChange(boolean changesData) {
        return new AddFile(
                path,
                partitionValues,
                size,
                modificationTime,
                changesData,
                stats,
                tags,
                deletionVector,
                baseRowId,
                defaultRowCommitVersion,
                clusteringProvider);
    }

    public AddFile withStats(@Nullable String json) {
        return new AddFile(
                path,
                partitionValues,
                size,
                modificationTime,
                dataChange,
                json,
                tags,
                deletionVector,
                baseRowId,
                defaultRowCommitVersion,
                clusteringProvider);
    }

    public AddFile withTags(Map<String, String> newTags) {
        return new AddFile(
                path,
                partitionValues,
                size,
                modificationTime,
                dataChange,
                stats,
                newTags,
                deletionVector,
                baseRowId,
                defaultRowCommitVersion,
                clusteringProvider);
    }

    public AddFile withDeletionVector(@Nullable DeletionVectorDescriptor vector) {
        return new AddFile(
                path,
                partitionValues,
                size,
                modificationTime,
                dataChange,
                stats,
                tags,
                vector,
                baseRowId,
                defaultRowCommitVersion,
                clusteringProvider);
    }

    public AddFile withRowTracking(@Nullable Long firstRowId, @Nullable Long commitVersion) {
        return new AddFile(
                path,
                partitionValues,
                size,
                modificationTime,
                dataChange,
                stats,
                tags,
                deletionVector,
                firstRowId,
                commitVersion,
                clusteringProvider);
    }

    public AddFile withClusteringProvider(@Nullable String provider) {
        return new AddFile(
                path,
                partitionValues,
                size,
                modificationTime,
                dataChange,
                stats,
                tags,
                deletionVector,
                baseRowId,
                defaultRowCommitVersion,
                provider);
    }
}
