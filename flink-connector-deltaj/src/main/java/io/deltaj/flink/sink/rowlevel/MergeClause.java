package io.deltaj.flink.sink.rowlevel;

import io.deltaj.common.Internal;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.List;

/**
 * A clause of a MERGE, as its writers see it. Flink has evaluated its condition and its values.
 *
 * @param condition as the user wrote it, for the history
 * @param star whether the clause has {@code *} in place of a list of columns
 */
@Internal
public record MergeClause(
        MergeAction action, @Nullable String condition, boolean star, List<Assignment> assignments)
        implements Serializable {
    public MergeClause {
        assignments = List.copyOf(assignments);
    }

    /**
     * Gives a column or a nested field its value.
     *
     * @param field the value's position in the input row, or one of the constants
     */
    public record Assignment(List<String> path, int field) implements Serializable {
        public static final int NULL = -1;
        public static final int DEFAULT = -2;

        public Assignment {
            path = List.copyOf(path);
        }
    }
}
