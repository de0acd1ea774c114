package io.deltaj.log;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Supported;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Expression;

/**
 * Reads one version of a table and makes one commit on it. The commit moves past those of other
 * writers unless they changed what was read through this object. One thread uses it, once.
 */
@Supported
public interface OptimisticTransaction {

    /** Returns the version that is read, or -1 if this transaction creates the table. */
    long readVersion();

    /** Returns the table's metadata, as updated by this transaction. */
    Metadata metadata();

    /**
     * Returns the files that may hold matching rows. The commit conflicts with changes to those
     * rows, whether or not the result is consumed.
     */
    CloseableIterator<AddFile> markFilesAsRead(Expression predicate);

    /** Makes the commit depend on every row of the table. */
    void readWholeTable();

    /**
     * Returns the version that an application last committed, or -1. The commit conflicts with any
     * newer one of that application.
     */
    long txnVersion(String appId);

    /**
     * Creates the table, or changes its schema and properties. The protocol grows to suit, and the
     * table keeps its id. A change that existing files do not satisfy can be committed only
     * together with the removal of all of them.
     */
    void updateMetadata(Metadata metadata);

    /**
     * Commits the actions as one new version. Files are checked against the table's, and their
     * paths are written as the table or else as Spark spells them.
     *
     * @throws io.deltaj.common.DeltaException if an action would damage the table
     * @throws io.deltaj.log.conflict.ConflictException if another writer interfered
     * @throws TableReplacedException if the table that was read is gone
     * @throws CommitInDoubtException if storage failed and the outcome is unknown
     */
    CommitResult commit(Iterable<? extends Action> actions, Operation operation);

    /** Commits, with the name of the calling program in the table's history. */
    CommitResult commit(Iterable<? extends Action> actions, Operation operation, String engineInfo);
}
