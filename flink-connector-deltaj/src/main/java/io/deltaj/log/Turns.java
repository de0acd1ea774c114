package io.deltaj.log;

import io.deltaj.common.DeltaException;
import io.deltaj.log.conflict.ConcurrentWriteException;
import io.deltaj.log.replay.TurnRequest;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.UUID;

/**
 * Takes turns with other deltaj writers, over all attempts at one commit. A writer whose attempt
 * takes longer than the gap between a stream's commits would lose every race. It commits an empty
 * version with a {@link TurnRequest}, and the others wait until it has committed or its time is up.
 *
 * <p>Turns only decide who gets through. A writer that misses or ignores a request commits as
 * safely as any other.
 */
final class Turns {
    private static final Logger LOG = LoggerFactory.getLogger(Turns.class);

    static final String OPERATION = "REQUEST TURN";
    static final Duration MAX_LENGTH = Duration.ofSeconds(30);

    // Until it has lost this much, a writer tries to find a gap by chance, which holds up nobody.
    static final Duration MAX_LOST_TIME = Duration.ofSeconds(1);
    static final int MAX_LOSSES = 20;

    /** A turn has room for attempts that lose to commits which were already under way. */
    private static final int ATTEMPTS_PER_TURN = 3;

    private static final Duration SLACK = Duration.ofSeconds(1);
    private static final Duration CLOCK_SKEW = Duration.ofMinutes(1);
    private static final long FIRST_POLL_MILLIS = 10;
    private static final long MAX_POLL_MILLIS = 250;

    private final Timer timer;
    private @Nullable String ownId;
    private @Nullable TurnRequest waitedFor;
    private long attemptStart;
    private boolean attemptWaited;
    private Duration longestAttempt = Duration.ZERO;
    private int losses;
    private Duration lostTime = Duration.ZERO;

    /** Doubles with each request, so that one who loses to other engines blocks less and less. */
    private long patience = 1;

    /** Tells the time and sleeps. */
    interface Timer {
        Timer SYSTEM = new Timer() {};

        default long nanos() {
            return System.nanoTime();
        }

        /** Returns false, with the interrupt flag set, if the thread is interrupted. */
        default boolean pause(long millis) {
            return CommitRetry.pause(millis);
        }
    }

    Turns(Timer timer) {
        this.timer = timer;
    }

    void beginAttempt() {
        attemptStart = timer.nanos();
        attemptWaited = false;
    }

    /**
     * Waits if the snapshot shows another writer's request, and returns the operation to commit.
     * That operation ends the request, so that the next commit does not wait for an asker who has
     * crashed. Without a request this makes no storage call.
     */
    Operation beforeCommit(DeltaLog log, Snapshot snapshot, Operation operation) {
        TurnRequest request = requestIn(snapshot);
        if (request == null) {
            return operation;
        }
        attemptWaited = await(log, request, snapshot.getVersion());
        return operation.withTag(TurnRequest.TAG, request.ending());
    }

    void countLoss() {
        Duration took = Duration.ofNanos(timer.nanos() - attemptStart);
        losses++;
        if (!attemptWaited) {
            lostTime = lostTime.plus(took);
            longestAttempt = Collections.max(List.of(longestAttempt, took));
        }
    }

    /** Asks for a turn if too many races have been lost. */
    void askIfStarved(DeltaLog log) {
        if (lostTime.compareTo(MAX_LOST_TIME.multipliedBy(patience)) >= 0
                || losses >= MAX_LOSSES * patience) {
            ask(log, capped(longestAttempt.multipliedBy(ATTEMPTS_PER_TURN).plus(SLACK)));
            losses = 0;
            lostTime = Duration.ZERO;
            patience *= 2;
        }
    }

    /** Queues behind an open request. Of two that cross, the later one counts. */
    private void ask(DeltaLog log, Duration length) {
        Snapshot latest = log.update();
        TurnRequest open = requestIn(latest);
        if (open != null && await(log, open, latest.getVersion())) {
            latest = log.update();
        }
        try {
            String id = UUID.randomUUID().toString();
            ownId = id;
            Operation request =
                    Operation.of(OPERATION)
                            .withParameter("millis", length.toMillis())
                            .withTag(TurnRequest.TAG, TurnRequest.opening(id, length));
            Transaction.start(log, latest.requireTable()).commit(List.of(), request);
            LOG.info("Asked other writers of {} to wait for up to {}.", log.root(), length);
        } catch (DeltaException e) {
            // If the cause lasts, the next attempt reports it.
            LOG.warn("Could not ask other writers of {} to wait.", log.root(), e);
        }
    }

    /** Returns false at once if the request is ours, plainly old, or has had its time. */
    private boolean await(DeltaLog log, TurnRequest request, long version) {
        Duration length = capped(request.length());
        long stale = System.currentTimeMillis() - length.plus(CLOCK_SKEW).toMillis();
        if (request.id().equals(ownId) || request.equals(waitedFor) || request.askedAt() < stale) {
            return false;
        }
        waitedFor = request;
        long deadline = timer.nanos() + length.toNanos();
        long pause = FIRST_POLL_MILLIS;
        while (request.equals(requestIn(log.update())) && deadline - timer.nanos() > 0) {
            if (!timer.pause(pause)) {
                throw new ConcurrentWriteException(
                        log.getPath(), version, "the wait for that writer's turn was interrupted");
            }
            pause = Math.min(pause + pause / 4, MAX_POLL_MILLIS);
        }
        return true;
    }

    private static Duration capped(Duration length) {
        return Collections.min(List.of(length, MAX_LENGTH));
    }

    private static @Nullable TurnRequest requestIn(Snapshot snapshot) {
        return snapshot.exists() ? snapshot.state().turnRequest() : null;
    }
}
