package io.deltaj.flink.data.rewrite;

import io.deltaj.common.Internal;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.log.stats.FileStats;
import io.deltaj.parquet.read.ParquetFooter;
import io.deltaj.storage.InputFile;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A data file as one version of the table has it: its entry in the log, and its deletion vector,
 * which is read on first use. Every writer deletes rows, and compares its view of a file with a
 * later one, through this class. It is not thread-safe.
 */
@Internal
public final class FileVersion {
    private final DeltaLog log;
    private final AddFile entry;
    private @Nullable DeletionVector deleted;

    public FileVersion(DeltaLog log, AddFile entry) {
        this.log = log;
        this.entry = entry;
    }

    /** Returns the file under another entry. A vector that stays the same is not read again. */
    public FileVersion withEntry(AddFile other) {
        FileVersion file = new FileVersion(log, other);
        file.deleted = other.key().equals(entry.key()) ? deleted : null;
        return file;
    }

    /** Returns the file under the entry that {@link #delete} gave for these rows. */
    public FileVersion afterDeleting(DeletionVector rows, AddFile committed) {
        FileVersion file = new FileVersion(log, committed);
        file.deleted = deletedWith(rows);
        return file;
    }

    public Location root() {
        return log.root();
    }

    public AddFile entry() {
        return entry;
    }

    public long deletedCount() {
        return Bin.deletedRows(entry);
    }

    /** Counts all rows, deleted or not. It reads the footer if the log has no statistics. */
    public long rowCount() throws IOException {
        OptionalLong known = FileStats.numRecords(entry);
        if (known.isPresent()) {
            return known.getAsLong();
        }
        try (InputFile in = log.storage().open(root().resolveUri(entry.path()))) {
            return ParquetFooter.read(in).rowCount();
        }
    }

    /** Returns the deleted rows. The caller must not change them. */
    public DeletionVector deleted() {
        if (deleted == null) {
            deleted = DeletionVectorReader.read(log.storage(), root(), entry.deletionVector());
        }
        return deleted;
    }

    /** Returns a new vector of the rows that are deleted and the given ones. */
    public DeletionVector deletedWith(DeletionVector rows) {
        DeletionVector all = rows.copy();
        all.addAll(deleted());
        return all;
    }

    public boolean hasDeletedAnyOf(DeletionVector rows) {
        return deletedWith(rows).cardinality() != deletedCount() + rows.cardinality();
    }

    /**
     * Returns whether rows that an earlier version had deleted are live again, as after RESTORE.
     */
    public boolean restoresRowsOf(FileVersion earlier) {
        return earlier.deletedCount() > 0
                && !entry.key().equals(earlier.entry.key())
                && !deleted().containsAll(earlier.deleted());
    }

    /**
     * Returns the rows that were deleted after an earlier version of this file. Returns nothing if
     * more than that happened: rows were restored, or were given other row ids.
     */
    public Optional<DeletionVector> deletedSince(FileVersion earlier) {
        if (!Objects.equals(entry.baseRowId(), earlier.entry.baseRowId())
                || !Objects.equals(
                        entry.defaultRowCommitVersion(), earlier.entry.defaultRowCommitVersion())
                || restoresRowsOf(earlier)) {
            return Optional.empty();
        }
        DeletionVector rows = new DeletionVector();
        if (!entry.key().equals(earlier.entry.key())) {
            rows.addAll(deleted());
            rows.removeAll(earlier.deleted());
        }
        return Optional.of(rows);
    }

    /**
     * Deletes rows, of which some may be deleted already. A vector is written only if the file
     * loses a row and keeps one. The caller must finish {@code vectors} before it commits.
     *
     * @param rowCount all rows of the file, deleted or not
     */
    public FileDeletion delete(DeletionVector rows, long rowCount, DeletionVectorWriter vectors)
            throws IOException {
        if (rows.isEmpty()) {
            return new FileDeletion(entry, deletedCount() == rowCount ? null : entry);
        }
        DeletionVector all = deletedWith(rows);
        if (all.cardinality() == rowCount) {
            return new FileDeletion(entry, null);
        }
        if (all.cardinality() == deletedCount()) {
            return new FileDeletion(entry, entry);
        }
        return new FileDeletion(entry, writeVector(entry, all, rowCount, vectors));
    }

    /**
     * Returns the entry of a file whose whole vector is {@code deleted}, even if no row is left.
     */
    public static AddFile writeVector(
            AddFile file, DeletionVector deleted, long rowCount, DeletionVectorWriter vectors)
            throws IOException {
        // The deleted rows may hold a minimum or a maximum, so the bounds are marked as wide.
        return file.withDeletionVector(vectors.write(deleted))
                .withStats(FileStats.withWideBounds(file.stats(), rowCount))
                .withDataChange(true);
    }
}
