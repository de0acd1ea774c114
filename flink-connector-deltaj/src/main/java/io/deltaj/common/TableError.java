package io.deltaj.common;

import com.google.errorprone.annotations.CheckReturnValue;
import com.google.errorprone.annotations.FormatMethod;
import com.google.errorprone.annotations.FormatString;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.function.BiFunction;

/**
 * Builds an error that names the table, the cause and the remedy, in that order.
 *
 * <pre>{@code
 * throw TableError.of(table, "has no column `%s`", name).remedy("Add it with ALTER TABLE");
 * }</pre>
 *
 * <p>The table is anything that prints as its location, or is {@link Labelled}. Cause and remedy
 * are format strings without a final full stop.
 *
 * @param <E> the type of the exception, which is {@link DeltaException} until {@link #as} changes
 *     it
 */
@Internal
@CheckReturnValue
public final class TableError<E extends Exception> {
    /** A table that may have a name besides its location. */
    public interface Labelled {
        /** Returns how errors name the table. */
        String label();
    }

    private final String problem;
    private final @Nullable Throwable cause;
    private final BiFunction<String, @Nullable Throwable, E> type;

    private TableError(
            String problem,
            @Nullable Throwable cause,
            BiFunction<String, @Nullable Throwable, E> type) {
        this.problem = problem;
        this.cause = cause;
        this.type = type;
    }

    /** Starts with "Table /data/calls", followed by a predicate such as "has no column". */
    @FormatMethod
    public static TableError<DeltaException> of(
            Object table, String predicate, @Nullable Object... args) {
        return start("Table " + label(table) + " " + predicate.formatted(args));
    }

    /** Starts with "Table /data/calls:", followed by a clause with a subject of its own. */
    @FormatMethod
    public static TableError<DeltaException> in(
            Object table, String clause, @Nullable Object... args) {
        return start("Table " + label(table) + ": " + clause.formatted(args));
    }

    /** Starts with "Cannot read table /data/calls:", if the action is "read". */
    @FormatMethod
    public static TableError<DeltaException> cannot(
            String action, Object table, @FormatString String clause, @Nullable Object... args) {
        return start("Cannot " + action + " table " + label(table) + ": " + clause.formatted(args));
    }

    /** Starts with "Conflict on table /data/calls:", for a race that another writer won. */
    @FormatMethod
    public static TableError<DeltaException> conflict(
            Object table, String clause, @Nullable Object... args) {
        return start("Conflict on table " + label(table) + ": " + clause.formatted(args));
    }

    /** Starts with a subject other than one table, and a colon. */
    @FormatMethod
    public static TableError<DeltaException> about(
            String subject, @FormatString String clause, @Nullable Object... args) {
        return start(subject + ": " + clause.formatted(args));
    }

    private static String label(Object table) {
        return table instanceof Labelled labelled ? labelled.label() : String.valueOf(table);
    }

    private static TableError<DeltaException> start(String problem) {
        return new TableError<>(problem, null, DeltaException::new);
    }

    /**
     * Chains a failure of storage or of the job. Never chain what a parser threw for a user's
     * input: Flink's SQL client prints only the root cause, which would hide this message.
     */
    public TableError<E> causedBy(@Nullable Throwable failure) {
        String text =
                failure == null ? problem : problem.replace(failure.toString(), reason(failure));
        return new TableError<>(text, failure, type);
    }

    /**
     * Returns the text with which to quote a failure. The class name is left out if a store has
     * explained the failure in sentences, and so is the last full stop.
     */
    public static String reason(Throwable failure) {
        String message = String.valueOf(failure.getMessage());
        return failure instanceof IOException && message.endsWith(".")
                ? message.substring(0, message.length() - 1)
                : failure.toString();
    }

    /** Chooses the exception by its constructor, such as {@code IllegalArgumentException::new}. */
    public <T extends Exception> TableError<T> as(
            BiFunction<String, @Nullable Throwable, T> constructor) {
        return new TableError<>(problem, cause, constructor);
    }

    /** Returns the exception, ending with what the user can do. */
    @FormatMethod
    public E remedy(String remedy, @Nullable Object... args) {
        return type.apply(message(remedy, args), cause);
    }

    /** Returns the text that {@link #remedy} would throw, for an exception's own constructor. */
    @FormatMethod
    public String message(String remedy, @Nullable Object... args) {
        return sentence(problem) + " " + sentence(remedy.formatted(args));
    }

    /** Returns the exception for a cause that quotes a lower layer's message, remedy included. */
    public E withQuotedRemedy() {
        return type.apply(sentence(problem), cause);
    }

    /** Adds a full stop, unless the text ends with a question or with a quoted sentence. */
    private static String sentence(String text) {
        return text.endsWith(".") || text.endsWith("?") ? text : text + ".";
    }
}
