package io.deltaj.log;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.PathSpelling;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.partition.PartitionValues;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.stats.FileStats;

import java.util.OptionalLong;

/**
 * Validates one file from a user of the supported API, without regard to the table's other files.
 *
 * @param metadata as it will be after the commit
 */
record SingleFileValidator(DeltaLog log, Metadata metadata) {
    private static final String ENCODE =
            "Give the path as a URI, in which a space is %20 and a percent sign is %25";

    /** Returns the file with its path spelled as Spark's VACUUM expects it. */
    AddFile checkNewFile(AddFile given) {
        checkFile(given, given.size());
        boolean inTable = PathSpelling.isInTable(log.root(), given.path());
        AddFile file = inTable ? given.withPath(canonicalPath(given.path())) : given;
        if (PathSpelling.isLostToSparkVacuum(log.root(), file)) {
            throw refusal(
                    given,
                    "its first name has a colon, and Spark's VACUUM would delete it",
                    "Rename it");
        }
        return withCheckedVector(file, true);
    }

    void checkChangeFile(AddCdcFile file) {
        checkFile(file, file.size());
    }

    private void checkFile(FileAction file, long size) {
        if (PathSpelling.parse(file.path()).isEmpty()) {
            throw refusal(
                    file, "its path is not a valid URI, so Spark could not open the table", ENCODE);
        }
        if (file.path().endsWith("/")
                || log.root().resolveUri(file.path()).equals(log.root())
                || canonicalPath(file.path()).startsWith("_delta_log/")) {
            throw refusal(file, "its path is a folder or lies in the log", "Name a data file");
        }
        if (size <= 0) {
            throw refusal(file, "its size is " + size, "Give the file's length in bytes");
        }
        ActionRules.checkPartitionKeys(log.getPath(), file, metadata);
        for (StructField column : metadata.columns().partitions().fields()) {
            checkPartitionValue(file, column);
        }
    }

    private void checkPartitionValue(FileAction file, StructField column) {
        String text = file.partitionValues().get(metadata.columns().physicalName(column));
        boolean valid;
        try {
            valid =
                    PartitionValues.parse(text, column.type(), metadata) != null
                            || column.nullable();
        } catch (IllegalArgumentException e) {
            valid = false;
        }
        if (!valid) {
            throw refusal(
                    file,
                    "'%s' is no value of the partition column %s".formatted(text, column),
                    "Give the value as Delta prints it, such as 2025-01-31 for a date");
        }
    }

    /**
     * Validates a file's deletion vector if it is new. Marks the file's min and max values as wide
     * bounds, since they may come from deleted rows.
     */
    AddFile withCheckedVector(AddFile file, boolean isNewVector) {
        DeletionVectorDescriptor descriptor = file.deletionVector();
        OptionalLong rows = FileStats.numRecords(file);
        if (descriptor == null || rows.isEmpty()) {
            return file; // ActionRules refuses a vector without a row count.
        }
        if (isNewVector) {
            checkVector(file, descriptor, rows.getAsLong());
        }
        return file.withStats(FileStats.withWideBounds(file.stats(), rows.getAsLong()));
    }

    private void checkVector(AddFile file, DeletionVectorDescriptor descriptor, long rows) {
        if (!TableProperty.DELETION_VECTORS.get(metadata)) {
            throw refusal(
                    file,
                    "it has a new deletion vector, which the table does not allow",
                    "Set the table's property 'delta.enableDeletionVectors' = 'true' first");
        }
        String path = descriptor.pathOrInlineDv();
        if (DeletionVectorReader.hasAbsolutePath(descriptor)
                && (PathSpelling.parse(path).filter(uri -> uri.getScheme() != null).isEmpty()
                        || PathSpelling.isInTable(log.root(), path))) {
            throw refusal(
                    file,
                    "Spark would reject or vacuum its deletion vector " + path,
                    "Use storage type 'u' for a vector in the table's folder, and else a full URI");
        }
        DeletionVector vector = DeletionVectorReader.read(log.storage(), log.root(), descriptor);
        if (vector.countBefore(rows) != vector.cardinality()) {
            throw refusal(
                    file,
                    "its deletion vector has rows beyond its numRecords of " + rows,
                    "Count all rows of the data file in numRecords, deleted ones too");
        }
    }

    private String canonicalPath(String path) {
        return PathSpelling.canonical(log.root(), path);
    }

    DeltaException refusal(FileAction file, String cause, String remedy) {
        return TableError.of(log.getPath(), "cannot take the action for %s: %s", file.path(), cause)
                .remedy("Nothing was committed. %s", remedy);
    }
}
