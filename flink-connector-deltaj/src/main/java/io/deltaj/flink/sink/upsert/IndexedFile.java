package io.deltaj.flink.sink.upsert;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.FileDeletion;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorWriter;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/**
 * A data file whose live rows are in the index. A row's <i>address</i> is a long made of the file's
 * id and the row's position.
 */
final class IndexedFile {
    private static final int ROW_BITS = 32;

    private final int id;
    private FileVersion version;
    private long rowCount;

    /** The rows that the staged commit deletes, or null if there are none. */
    private @Nullable DeletionVector marked;

    IndexedFile(int id, FileVersion version) {
        this.id = id;
        this.version = version;
        this.rowCount = version.deletedCount();
    }

    static long address(int id, long row) {
        return (long) id << ROW_BITS | row;
    }

    static int id(long address) {
        return (int) (address >>> ROW_BITS);
    }

    static long row(long address) {
        return address & ((1L << ROW_BITS) - 1);
    }

    int id() {
        return id;
    }

    AddFile entry() {
        return version.entry();
    }

    /**
     * Includes the deleted rows. The rows are counted as they are read, since statistics are
     * optional.
     */
    long rowCount() {
        return rowCount;
    }

    void countLiveRows(int count) {
        rowCount += count;
        if (rowCount >>> ROW_BITS != 0) {
            throw TableError.of(
                            version.root(),
                            "has over 4 billion rows in the file %s, too many for upserts",
                            entry().path())
                    .remedy("Rewrite it into smaller files");
        }
    }

    /** Returns how many rows are live under an entry of this file; null stands for no entry. */
    long liveRows(@Nullable AddFile entry) {
        return entry == null ? 0 : rowCount - Bin.deletedRows(entry);
    }

    /** Marks a row for the staged commit to delete. Returns whether it is the file's first. */
    boolean markDeleted(long row) {
        boolean first = marked == null;
        if (marked == null) {
            marked = new DeletionVector();
        }
        marked.add(row);
        return first;
    }

    /** Writes the deletion vector that the staged commit gives this file, if it gives it one. */
    FileDeletion deleteMarked(DeletionVectorWriter vectors) throws IOException {
        return version.delete(marked == null ? new DeletionVector() : marked, rowCount, vectors);
    }

    /** Takes the file's entry after the staged commit has succeeded. */
    void committed(AddFile entry) {
        if (marked != null) {
            version = version.afterDeleting(marked, entry);
            marked = null;
        }
    }

    /**
     * Takes a later entry of this file. Returns false if the file must be indexed again, because
     * the entry may restore rows that are not in the index.
     */
    boolean follow(AddFile entry) {
        FileVersion later = version.withEntry(entry);
        try {
            if (later.restoresRowsOf(version)) {
                return false;
            }
        } catch (DeltaException earlierVectorWasVacuumed) {
            return false;
        }
        version = later;
        return true;
    }
}
