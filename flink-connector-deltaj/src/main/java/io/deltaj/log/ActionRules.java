package io.deltaj.log;

import io.deltaj.common.DeltaException;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.constraint.Constraints;
import io.deltaj.log.feature.Features;
import io.deltaj.log.feature.TableFeature;
import io.deltaj.log.stats.FileStats;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import java.util.Objects;
import java.util.Set;

/** What a table's protocol and properties demand of the actions in a commit. */
final class ActionRules {
    private ActionRules() {}

    /** Checks for the table as it will be after the commit. */
    static void check(String table, PendingActions actions, Protocol protocol, Metadata metadata) {
        if (actions.mayAddRows && actions.adds.values().stream().anyMatch(AddFile::dataChange)) {
            Features.checkWritable(table, protocol, metadata);
        } else {
            Features.checkCommittable(table, protocol, metadata);
        }

        if (!actions.adds.isEmpty() || !actions.removes.isEmpty()) {
            Features.checkFilesMayChange(table, metadata);
        }
        if (!actions.domains.isEmpty() && !TableFeature.DOMAIN_METADATA.isSupportedBy(protocol)) {
            throw lacking(table, "domain metadata", "'delta.feature.domainMetadata' = 'supported'");
        }
        for (AddFile file : actions.adds.values()) {
            if (file.deletionVector() == null) {
                continue;
            }
            if (!TableFeature.DELETION_VECTORS.isSupportedBy(protocol)) {
                throw lacking(table, "deletion vectors", "'delta.enableDeletionVectors' = 'true'");
            }
            if (FileStats.numRecords(file).isEmpty()) {
                throw new DeltaException(
                        ("Table %s cannot take %s with a deletion vector but no row count. Give"
                                        + " numRecords in its statistics.")
                                .formatted(table, file.path()));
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

    /** Checks new metadata, beyond what can be known without its expressions and protocol. */
    static void checkDefinition(
            Location table, @Nullable Metadata before, Protocol protocol, Metadata metadata) {
        if (TableFeature.CLUSTERING.isSupportedBy(protocol)
                && !metadata.partitionColumns().isEmpty()) {
            throw new DeltaException(
                    "Table %s has the feature clustering, so it cannot have partition columns."
                            .formatted(table));
        }
        if (before == null
                || ExistingFiles.newRule(before, metadata).isPresent()
                || !Objects.equals(timeZone(before), timeZone(metadata))) {
            // A rule that nobody can evaluate would block every later write.
            Constraints.of(table, metadata);
        }
    }

    private static @Nullable String timeZone(Metadata metadata) {
        return metadata.configuration().get(Constraints.TIME_ZONE_PROPERTY);
    }

    static void checkPartitionValues(String table, PendingActions actions, Metadata metadata) {
        Set<String> columns = Set.copyOf(ExistingFiles.physicalPartitionColumns(metadata));
        actions.changeFiles.values().forEach(file -> checkPartitionKeys(table, file, columns));
        actions.adds.forEach(
                (path, file) -> {
                    // A file that stays in the table keeps whatever its writer gave it.
                    if (file.dataChange() && !actions.removes.containsKey(path)) {
                        checkPartitionKeys(table, file, columns);
                    }
                });
    }

    static void checkPartitionKeys(String table, FileAction file, Metadata metadata) {
        checkPartitionKeys(
                table, file, Set.copyOf(ExistingFiles.physicalPartitionColumns(metadata)));
    }

    private static void checkPartitionKeys(String table, FileAction file, Set<String> columns) {
        if (!file.partitionValues().keySet().equals(columns)) {
            throw new DeltaException(
                    ("Table %s is partitioned by %s, but %s has values for %s. Give one for each"
                                    + " partition column, under its physical name.")
                            .formatted(
                                    table, columns, file.path(), file.partitionValues().keySet()));
        }
    }

    private static DeltaException lacking(String table, String feature, String property) {
        return new DeltaException(
                "Table %s does not support %s. Set its property %s first."
                        .formatted(table, feature, property));
    }
}
