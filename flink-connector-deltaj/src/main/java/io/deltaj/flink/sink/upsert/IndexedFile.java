package io.deltaj.flink.sink.upsert;

import io.deltaj.common.DeltaException;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;

import org.jspecify.annotations.Nullable;

/** A data file whose live rows are in the index. A row's address is the file's id and its row. */
final class IndexedFile {
    private static final int ROW_BITS = 32;

    private final int id;
    private final DeltaLog log;
    private AddFile add;
    private long rowCount;
    private @Nullable DeletionVector deleted;
    private @Nullable DeletionVector doomed;

    IndexedFile(int id, AddFile add, DeltaLog log) {
        this.id = id;
        this.add = add;
        this.log = log;
        this.rowCount = deletedCount();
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

    AddFile add() {
        return add;
    }

    /** Counts the deleted rows too. It is counted and not read, since statistics are optional. */
    long rowCount() {
        return rowCount;
    }

    void countLiveRows(int count) {
        rowCount += count;
        if (rowCount >>> ROW_BITS != 0) {
            throw new DeltaException(
                    "Table %s has over 4 billion rows in the file %s, too many for upserts. Rewrite it into smaller files."
                            .formatted(log.root(), add.path()));
        }
    }

    long deletedCount() {
        return add.deletionVector() == null ? 0 : add.deletionVector().cardinality();
    }

    /** Returns the present vector, which the caller leaves as it is. */
    DeletionVector deleted() {
        if (deleted == null) {
            deleted = DeletionVectorReader.read(log.storage(), log.root(), add.deletionVector());
        }
        return deleted;
    }

    /** Marks a row for the pending commit to delete. Tells whether it is the file's first. */
    boolean doom(long row) {
        boolean first = doomed == null;
        if (doomed == null) {
            doomed = new DeletionVector();
        }
        doomed.add(row);
        return first;
    }

    /** Returns the vector that the pending commit gives the file, or null if it is the same. */
    @Nullable DeletionVector nextVector() {
        if (doomed == null) {
            return null;
        }
        DeletionVector next = doomed.copy();
        next.addAll(deleted());
        return next.cardinality() > deletedCount() ? next : null;
    }

    /** Takes the file's state after the pending commit. */
    void settle(AddFile committed) {
        if (doomed != null) {
            deleted().addAll(doomed);
            doomed = null;
        }
        add = committed;
    }

    /** Takes a later entry of the same file, unless it brings back rows that are not indexed. */
    boolean follow(AddFile later) {
        if (!later.key().equals(add.key())) {
            DeletionVector vector =
                    DeletionVectorReader.read(log.storage(), log.root(), later.deletionVector());
            try {
                if (!vector.containsAll(deleted())) {
                    return false;
                }
            } catch (DeltaException formerVectorIsGone) {
                return false;
            }
            deleted = vector;
        }
        add = later;
        return true;
    }
}
