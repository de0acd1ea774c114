package io.deltaj.flink.sink.mode;

import org.apache.flink.annotation.Internal;

import java.io.Closeable;
import java.io.IOException;

/** Turns the writers' results into the actions of one commit. */
@Internal
public interface ModeCommitter extends Closeable {

    /**
     * Returns the changes that are right for exactly the attempt's snapshot. The sink commits them
     * as the next version or not at all, and after a lost race asks again with a newer snapshot.
     * Throwing fails the job.
     */
    CommitContent prepare(CommitAttempt attempt) throws IOException;

    /**
     * Tells that the changes last prepared are now this version. A commit whose answer was lost
     * shows only in the next attempt's snapshot, like another writer's.
     */
    default void committed(long version) throws IOException {}

    @Override
    default void close() throws IOException {}
}
