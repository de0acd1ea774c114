package io.deltaj.flink.sink.mode;

import org.apache.flink.annotation.Internal;

import java.io.Closeable;
import java.io.IOException;

/** Turns the writers' results into the actions of one commit. */
@Internal
public interface ModeCommitter extends Closeable {

    /**
     * Returns the changes for exactly the attempt's snapshot. The sink commits them as the next
     * version or not at all, and after a lost race calls this again with a newer snapshot. An
     * exception fails the job.
     */
    CommitContent prepare(CommitAttempt attempt) throws IOException;

    /**
     * Called when the last prepared changes have been committed as this version. It is not called
     * for a commit that a later attempt finds in the table. The mode then sees that commit only in
     * a snapshot, like another writer's.
     */
    default void committed(long version) throws IOException {}

    @Override
    default void close() throws IOException {}
}
