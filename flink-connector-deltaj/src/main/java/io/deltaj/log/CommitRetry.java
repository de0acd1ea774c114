package io.deltaj.log;

import io.deltaj.common.Internal;
import io.deltaj.log.action.Action;
import io.deltaj.log.conflict.ConflictException;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;

/**
 * Runs an operation again, on a fresh snapshot, each time its commit conflicts with another
 * writer's. A random, growing pause between attempts keeps the losers of one race from colliding
 * again. Every commit waits while another writer has its {@linkplain Turns turn}.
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
        private final Turns turns;
        private @Nullable ConflictException conflict;
        private @Nullable DeltaLog log;

        private Attempt(int number, Turns turns) {
            this.number = number;
            this.turns = turns;
        }

        /** Returns 1 for the first attempt. */
        public int number() {
            return number;
        }

        /** Commits and returns the new version. If it throws a conflict, let that propagate. */
        public long commit(
                Transaction transaction, Iterable<? extends Action> actions, Operation operation) {
            log = transaction.log();
            try {
                Operation inTurn = turns.beforeCommit(log, transaction.snapshot(), operation);
                return transaction.commit(actions, inTurn).getVersion();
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
        return run(maxAttempts, exhausted, Turns.Timer.SYSTEM, false, body);
    }

    /**
     * Like {@link #run(int, Function, Body)}, and makes other writers wait if they keep winning.
     * Background work must not use this, because it would delay a sink's commits.
     */
    public static <T, E extends Exception> T runAskingForTurns(
            int maxAttempts,
            Function<ConflictException, RuntimeException> exhausted,
            Body<T, E> body)
            throws E {
        return run(maxAttempts, exhausted, Turns.Timer.SYSTEM, true, body);
    }

    static <T, E extends Exception> T run(
            int maxAttempts,
            Function<ConflictException, RuntimeException> exhausted,
            Turns.Timer timer,
            boolean asksForTurns,
            Body<T, E> body)
            throws E {
        Turns turns = new Turns(timer);
        for (int number = 1; ; number++) {
            Attempt attempt = new Attempt(number, turns);
            turns.beginAttempt();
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
                turns.countLoss();
                long bound = Math.min((long) number * number, MAX_PAUSE_MILLIS);
                if (!timer.pause(ThreadLocalRandom.current().nextLong(bound))) {
                    throw conflict;
                }
                if (asksForTurns) {
                    turns.askIfStarved(Objects.requireNonNull(attempt.log));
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
