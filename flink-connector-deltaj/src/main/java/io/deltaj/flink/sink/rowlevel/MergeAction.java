package io.deltaj.flink.sink.rowlevel;

import io.deltaj.common.Internal;

/** What a clause of a MERGE does, and to which rows. */
@Internal
public enum MergeAction {
    MATCHED_UPDATE(Rows.MATCHED, "update", "numTargetRowsMatchedUpdated"),
    MATCHED_DELETE(Rows.MATCHED, "delete", "numTargetRowsMatchedDeleted"),
    INSERT(Rows.NOT_MATCHED, "insert", "numTargetRowsInserted"),
    UNMATCHED_UPDATE(
            Rows.NOT_MATCHED_BY_SOURCE, "update", "numTargetRowsNotMatchedBySourceUpdated"),
    UNMATCHED_DELETE(
            Rows.NOT_MATCHED_BY_SOURCE, "delete", "numTargetRowsNotMatchedBySourceDeleted");

    /** The three parts of the join of source and target. */
    public enum Rows {
        MATCHED,
        NOT_MATCHED,
        NOT_MATCHED_BY_SOURCE;

        /** Returns the words that start a clause for these rows. */
        public String sql() {
            return "WHEN " + name().replace('_', ' ');
        }

        /** Returns the name of the history's parameter that lists the clauses for these rows. */
        public String parameter() {
            return switch (this) {
                case MATCHED -> "matchedPredicates";
                case NOT_MATCHED -> "notMatchedPredicates";
                case NOT_MATCHED_BY_SOURCE -> "notMatchedBySourcePredicates";
            };
        }
    }

    private final Rows rows;
    private final String verb;
    private final String metric;

    MergeAction(Rows rows, String verb, String metric) {
        this.rows = rows;
        this.verb = verb;
        this.metric = metric;
    }

    public Rows rows() {
        return rows;
    }

    /** Returns the action's name in the history. */
    public String verb() {
        return verb;
    }

    public boolean deletes() {
        return this == MATCHED_DELETE || this == UNMATCHED_DELETE;
    }

    String metric() {
        return metric;
    }
}
