package io.deltaj.log;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.feature.Constraints;
import io.deltaj.log.feature.FeatureChecks;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.stats.FileStats;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import java.util.Objects;
import java.util.Set;

/** Validates a commit's actions against the table's protocol and properties. */
final class ActionRules {
    private ActionRules() {}

    /** Takes the protocol and metadata as they will be after the commit. */
    static void check(String table, PendingActions actions, Protocol protocol, Metadata metadata) {
        if (actions.mayAddRows && actions.adds.values().stream().anyMatch(AddFile::dataChange)) {
            FeatureChecks.checkWritable(table, protocol, metadata);
        } else {
            FeatureChecks.checkCommittable(table, protocol, metadata);
        }

        if (!actions.adds.isEmpty() || !actions.removes.isEmpty()) {
            FeatureChecks.checkFilesMayChange(table, metadata);
        }
        if (!actions.domains.isEmpty() && !TableFeature.DOMAIN_METADATA.isSupportedBy(protocol)) {
            throw unsupported(
                    table, "domain metadata", "'delta.feature.domainMetadata' = 'supported'");
        }
        for (AddFile file : actions.adds.values()) {
            if (file.deletionVector() == null) {
                continue;
            }
            if (!TableFeature.DELETION_VECTORS.isSupportedBy(protocol)) {
                throw unsupported(
                        table, "deletion vectors", "'delta.enableDeletionVectors' = 'true'");
            }
            if (FileStats.numRecords(file).isEmpty()) {
                throw TableError.of(
                                table,
                                "cannot take %s with a deletion vector but no row count",
                                file.path())
                        .remedy("Give numRecords in its statistics");
            }
        }
    }

    /**
     * Takes the metadata from before the commit, so that a commit cannot lift the rule for itself.
     */
    static void checkAppendOnly(String table, PendingActions actions, Metadata before) {
        if (actions.removes.values().stream().anyMatch(RemoveFile::dataChange)) {
            AppendOnly.checkRowsMayChange(table, before);
        }
    }

    /** Runs the checks of new metadata that need the protocol or the expression evaluator. */
    static void checkDefinition(
            Location table, @Nullable Metadata before, Protocol protocol, Metadata metadata) {
        if (TableFeature.CLUSTERING.isSupportedBy(protocol)
                && !metadata.partitionColumns().isEmpty()) {
            throw TableError.of(
                            table,
                            "has the feature clustering, so it cannot have partition columns")
                    .remedy("Leave them out");
        }
        if (before == null
                || MetadataCompatibility.newRule(before, metadata).isPresent()
                || !Objects.equals(timeZone(before), timeZone(metadata))) {
            // Compile the constraints: one that cannot be evaluated would block every later write.
            Constraints.of(table, metadata);
        }
    }

    private static @Nullable String timeZone(Metadata metadata) {
        return metadata.configuration().get(TableProperty.TIME_ZONE.key());
    }

    static void checkPartitionValues(String table, PendingActions actions, Metadata metadata) {
        Set<String> columns = Set.copyOf(metadata.columns().partitionKeys());
        actions.changeFiles.values().forEach(file -> checkPartitionKeys(table, file, columns));
        actions.adds.forEach(
                (path, file) -> {
                    // A file that is already in the table keeps the keys that its writer gave it.
                    if (file.dataChange() && !actions.removes.containsKey(path)) {
                        checkPartitionKeys(table, file, columns);
                    }
                });
    }

    static void checkPartitionKeys(String table, FileAction file, Metadata metadata) {
        checkPartitionKeys(table, file, Set.copyOf(metadata.columns().partitionKeys()));
    }

    private static void checkPartitionKeys(String table, FileAction file, Set<String> columns) {
        if (!file.partitionValues().keySet().equals(columns)) {
            throw TableError.of(
                            table,
                            "is partitioned by %s, but %s has values for %s",
                            columns,
                            file.path(),
                            file.partitionValues().keySet())
                    .remedy("Give one for each partition column, under its physical name");
        }
    }

    private static DeltaException unsupported(String table, String feature, String property) {
        return TableError.of(table, "does not support %s", feature)
                .remedy("Set its property %s first", property);
    }
}
