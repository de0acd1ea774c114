package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.common.BadRowException;
import io.deltaj.common.Internal;

import org.apache.flink.table.data.RowData;

import java.io.IOException;

/** Where the events of a merge came from: a writer's input, or a commit's files. */
@Internal
public interface EventSource {
    /** Returns an event's row with the table's columns. It may throw a {@link BadRowException}. */
    RowData rowOf(long event);

    /** Throws a {@link BadRowException} unless {@link EventFiles} can hold the row. */
    void checkStorable(RowData row);

    /** Rejects an event, or throws. */
    void refuse(long event, BadRowException cause) throws IOException;

    /**
     * Whether the stored rows may lack the effect of an earlier flush, which is not committed yet.
     * An event that would be dropped or refused because of them is then left undecided.
     */
    boolean doubtsStoredRows();

    /** Whether an earlier flush may still add rows that are not among the stored ones. */
    boolean mayLackPuts();

    /** Whether an earlier flush may be uncommitted. */
    boolean followsPendingFlush();

    /** Whether the committer may repeat this merge. */
    boolean mayBeMergedAgain();

    /** Whether the stored rows cannot be read at all, so that every event is left undecided. */
    boolean lacksStoredRows();

    /** Returns the deletes that have a place in their source's log. */
    DeletedRows deletedRows();

    /** Called once for each key. */
    void merged(KeyMerge key) throws IOException;
}
