package io.deltaj.common;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.function.BiFunction;

/**
 * A table refuses one row because of its values. Other rows of the same type can be written.
 *
 * <pre>{@code
 * throw TableError.of(table, "got a row with null in `%s`", name)
 *         .as(BadRowException.of(table, Reason.KEY, name))
 *         .remedy("Filter out such rows");
 * }</pre>
 */
@Internal
public final class BadRowException extends DeltaException {
    private static final long serialVersionUID = 1L;

    /** The rule that the row breaks. */
    public enum Reason {
        NOT_NULL,
        /** A CHECK constraint or a column's invariant. */
        CONSTRAINT,
        /** A generated or default value cannot be computed, or differs from the row's. */
        GENERATED_COLUMN,
        /** A column of the primary key is null. */
        KEY,
        /** A string is too long for its CHAR or VARCHAR column. */
        LENGTH,
        /** A value is outside the range of its column's type. */
        RANGE,
        /** A partition value cannot be stored, or differs from the static partition's. */
        PARTITION,
        /** A sink of many tables got an event that it cannot parse. */
        UNREADABLE,
        /** An event has no table that it can go to. */
        TABLE,
        /** The table cannot get an event's columns, types or key. */
        SCHEMA,
        /** An event came after others that follow it in the source, too late to be placed. */
        ORDER
    }

    private final String table;
    private final Reason reason;
    private final @Nullable String column;

    private BadRowException(
            String table,
            Reason reason,
            @Nullable String column,
            String message,
            @Nullable Throwable cause) {
        super(message, cause);
        this.table = table;
        this.reason = reason;
        this.column = column;
    }

    /** Returns the constructor to pass to {@link TableError#as}. */
    public static BiFunction<String, @Nullable Throwable, BadRowException> of(
            Object table, Reason reason, @Nullable String column) {
        return (message, cause) ->
                new BadRowException(table.toString(), reason, column, message, cause);
    }

    /** Returns this error with a sentence added, unless it has that sentence. */
    public BadRowException withAdvice(String sentence) {
        String message = String.valueOf(getMessage());
        if (message.contains(sentence)) {
            return this;
        }
        return withMessage(message + " " + sentence);
    }

    /** Returns this error without a sentence that {@link #withAdvice} may have added. */
    public BadRowException withoutAdvice(String sentence) {
        String message = String.valueOf(getMessage());
        return message.contains(sentence) ? withMessage(message.replace(" " + sentence, "")) : this;
    }

    private BadRowException withMessage(String message) {
        BadRowException advised = new BadRowException(table, reason, column, message, getCause());
        advised.setStackTrace(getStackTrace());
        Arrays.stream(getSuppressed()).forEach(advised::addSuppressed);
        return advised;
    }

    /** Returns the table's location. */
    public String table() {
        return table;
    }

    public Reason reason() {
        return reason;
    }

    /** Returns the column's path, joined by dots, or null if the rule has no single column. */
    public @Nullable String column() {
        return column;
    }
}
