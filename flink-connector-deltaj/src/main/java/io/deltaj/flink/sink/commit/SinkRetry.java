package io.deltaj.flink.sink.commit;

import io.deltaj.common.TableError;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.CommitRetry;

import org.apache.flink.annotation.Internal;

/** How often a sink tries a commit before it gives up. */
@Internal
public final class SinkRetry {
    private static final int MAX_ATTEMPTS = 1000;

    private SinkRetry() {}

    /** Runs the attempt again after each lost race, and asks other writers for a turn. */
    public static <T, E extends Exception> T run(TableRef table, CommitRetry.Body<T, E> attempt)
            throws E {
        return CommitRetry.runAskingForTurns(
                MAX_ATTEMPTS,
                lastConflict ->
                        TableError.of(
                                        table,
                                        "is too busy: other writers were first %s times in a row",
                                        MAX_ATTEMPTS)
                                .causedBy(lastConflict)
                                .remedy("Let them commit less often"),
                attempt);
    }
}
