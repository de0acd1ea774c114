package io.deltaj.log;

import io.deltaj.common.Internal;
import io.deltaj.log.action.Action;
import io.deltaj.log.conflict.ConflictException;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;

/**
 * Runs an operation again, on a fresh snapshot, each time its commit conflicts with another
 * writer's. A random, growing pause between attempts keeps the losers of one race from colliding
 * again.
 *
 * <p>Only a conflict from {@link Attempt#commit} is retried. A conflict that the operation finds
 * while it prepares its actions would be found by every later attempt too, so it is thrown at once.
 */
@Internal
public final class CommitRetry {
    private static final Logger LOG = LoggerFactory.getLogger(CommitRetry.class);
    private static final long MAX_PAUSE_MILLIS = 500;

    private CommitRetry() {}

    /** Reads the latest snapshot, prepares actions and commits them through the attempt. */
    @FunctionalInterface
    public interface Body<T, E extends Exception> {
        T run(Attempt attempt) throws E;
    }

    /** One run of a {@link Body}. */
    public static final class Attempt {
        private final int number;
        private @Nullable ConflictException conflict;

        private Attempt(int number) {
            this.number = number;
        }

        /** Returns 1 for the first attempt. */
        public int number() {
            return number;
        }

        /** Commits and returns the new version. If it throws a conflict, let that propagate. */
        public long commit(
                Transaction transaction, Iterable<? extends Action> actions, Operation operation) {
            try {
                return transaction.commit(actions, operation).getVersion();
            } catch (ConflictException e) {
                conflict = e;
                throw e;
            }
        }
    }

    /** Returns the body's result, or throws the conflict of the last attempt. */
    public static <T, E extends Exception> T run(int maxAttempts, Body<T, E> body) throws E {
        return run(maxAttempts, conflict -> conflict, body);
    }

    /**
     * Returns the body's result. An interrupt during a pause ends the attempts: the conflict is
     * thrown, and the interrupt flag stays set.
     *
     * @param exhausted turns the conflict of the last allowed attempt into the exception to throw
     */
    public static <T, E extends Exception> T run(
            int maxAttempts,
            Function<ConflictException, RuntimeException> exhausted,
            Body<T, E> body)
            throws E {
        for (int number = 1; ; number++) {
            Attempt attempt = new Attempt(number);
            try {
                return body.run(attempt);
            } catch (ConflictException conflict) {
                if (!conflict.equals(attempt.conflict)) {
                    throw conflict;
                }
                if (number >= maxAttempts) {
                    throw exhausted.apply(conflict);
                }
                LOG.debug("Attempt {} of {} lost a commit race", number, maxAttempts, conflict);
                long bound = Math.min((long) number * number, MAX_PAUSE_MILLIS);
                if (!pause(ThreadLocalRandom.current().nextLong(bound))) {
                    throw conflict;
                }
            }
        }
    }

    /** Sleeps. Returns false, with the interrupt flag set, if the thread is interrupted. */
    static boolean pause(long millis) {
        try {
            Thread.sleep(millis);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
