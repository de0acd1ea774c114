package io.deltaj.flink.table.merge;

import io.deltaj.flink.sink.rowlevel.MergeAction;

import org.jspecify.annotations.Nullable;

import java.util.List;

/**
 * A MERGE, split into its parts. Expressions and queries stay lists of tokens.
 *
 * @param evolves whether it has WITH SCHEMA EVOLUTION
 */
record MergeStatement(
        boolean evolves,
        Relation target,
        Relation source,
        List<Token> condition,
        List<When> clauses) {
    /**
     * The target or the source.
     *
     * @param name the parts of a table's name, or none for a query
     * @param tokens the name with its hint, or the query in parentheses
     * @param columns new names for the columns, if the alias gives any
     */
    record Relation(
            List<String> name, List<Token> tokens, @Nullable String alias, List<String> columns) {}

    /**
     * A WHEN clause.
     *
     * @param condition empty if it has none
     * @param columns the paths that it sets. An INSERT without any sets all columns in their order
     */
    record When(
            MergeAction action,
            List<Token> condition,
            boolean star,
            List<List<String>> columns,
            List<List<Token>> values) {}

    List<When> clausesFor(MergeAction.Rows rows) {
        return clauses.stream().filter(clause -> clause.action().rows() == rows).toList();
    }
}
