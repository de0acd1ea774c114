package io.deltaj.flink.sync.mirror;

import com.google.errorprone.annotations.FormatMethod;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;

import org.jspecify.annotations.Nullable;

import java.util.function.Supplier;

/** Makes the errors that mean bad input, which {@code sink.on-bad-row} may set aside. */
final class BadInput {
    /** The remedy where the table and its source can no longer agree. It continues a sentence. */
    static final String START_ANEW =
            "start the table anew: leave it out with 'sync.exclude' until the job has caught up, stop the job, drop the table, restore with it in 'sync.dropped-tables' instead, and take a new snapshot of the source";

    private BadInput() {}

    /** Starts like {@link TableError#of}. */
    @FormatMethod
    static TableError<BadRowException> of(
            Object table, Reason reason, String predicate, @Nullable Object... args) {
        return TableError.of(table, predicate, args).as(BadRowException.of(table, reason, null));
    }

    /**
     * Runs a check of an event, and turns its refusal into bad input. An error with a cause is a
     * failure of storage or of a service, which says nothing about the event.
     */
    static <T> T check(Object table, Reason reason, Supplier<T> check) {
        try {
            return check.get();
        } catch (DeltaException | IllegalArgumentException e) {
            throw e instanceof BadRowException || e.getCause() != null
                    ? e
                    : quoting(table, reason, e);
        }
    }

    static BadRowException quoting(Object table, Reason reason, RuntimeException refusal) {
        return BadRowException.of(table, reason, null)
                .apply(String.valueOf(refusal.getMessage()), null);
    }
}
