package io.deltaj.flink.sink.rowlevel;

import io.deltaj.common.Internal;
import io.deltaj.log.Operation;

import org.apache.flink.table.types.logical.RowType;

import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What the writers of a MERGE are to do with the joined rows.
 *
 * <p>An input row starts with the number of the clause that applies, and the target row's {@code
 * _file_path} and {@code _row_index}, which are null if there is none. The values follow.
 *
 * @param condition the ON condition as the user wrote it, for the history
 * @param joinColumns the target's columns that ON names
 * @param evolves whether the statement may change the schema. A value may then lack nested fields
 */
@Internal
public record ClausePlan(
        String condition,
        List<String> joinColumns,
        List<MergeClause> clauses,
        RowType inputType,
        boolean evolves)
        implements Serializable {
    public static final int CLAUSE = 0;
    public static final int FILE = 1;
    public static final int ROW_INDEX = 2;
    public static final int FIRST_VALUE = 3;

    /**
     * In place of a clause's number: a source row matches the target row, and no clause applies.
     */
    public static final int ONLY_MATCHED = -1;

    /** In place of a clause's number: the field of the row index has the number of source rows. */
    public static final int SOURCE_COUNT = -2;

    public ClausePlan {
        joinColumns = List.copyOf(joinColumns);
        clauses = List.copyOf(clauses);
    }

    boolean inserts() {
        return clauses.stream().anyMatch(clause -> clause.action() == MergeAction.INSERT);
    }

    boolean onlyInserts() {
        return clauses.stream().allMatch(clause -> clause.action() == MergeAction.INSERT);
    }

    boolean onlyDeletes() {
        return clauses.stream().allMatch(clause -> clause.action().deletes());
    }

    /**
     * Whether several source rows may match one target row. As in Spark, they may only if the
     * statement inserts and does nothing else, or if it deletes every matched row.
     */
    public boolean allowsSeveralMatches() {
        List<MergeClause> matched = clausesFor(MergeAction.Rows.MATCHED);
        return onlyInserts()
                || (matched.size() == 1
                        && matched.get(0).action().deletes()
                        && matched.get(0).condition() == null);
    }

    private List<MergeClause> clausesFor(MergeAction.Rows rows) {
        return clauses.stream().filter(clause -> clause.action().rows() == rows).toList();
    }

    /** Returns the statement with the parameters that Spark gives it in the history. */
    Operation operation() {
        Operation operation = Operation.of("MERGE").withParameter("predicate", List.of(condition));
        for (MergeAction.Rows rows : MergeAction.Rows.values()) {
            operation =
                    operation.withParameter(
                            rows.parameter(),
                            clausesFor(rows).stream().map(ClausePlan::describe).toList());
        }
        return operation;
    }

    private static Map<String, String> describe(MergeClause clause) {
        Map<String, String> fields = new LinkedHashMap<>();
        if (clause.condition() != null) {
            fields.put("predicate", clause.condition());
        }
        fields.put("actionType", clause.action().verb());
        return fields;
    }
}
