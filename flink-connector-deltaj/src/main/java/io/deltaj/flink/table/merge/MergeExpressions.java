package io.deltaj.flink.table.merge;

import io.deltaj.common.Spelling;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.rowlevel.MergeAction.Rows;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Resolves the column names in a MERGE's expressions as Spark does: in any letter case, and on the
 * sides of the join that the clause can see. All else is left to Flink.
 */
record MergeExpressions(
        TableOptions options, JoinSide target, JoinSide source, SourceText subqueries) {
    /** After these words comes an operand. */
    private static final String[] OPERATORS =
            "AND OR NOT CASE WHEN THEN ELSE BETWEEN SYMMETRIC ASYMMETRIC LIKE ESCAPE FROM FOR IN PLACING BOTH LEADING TRAILING KEY VALUE DEFAULT OVERLAPS"
                    .split(" ");

    /** These words start an operand, and are no column even if a column has their name. */
    private static final String[] KEYWORDS =
            "NULL TRUE FALSE NOT CASE WHEN BOTH LEADING TRAILING FROM SYMMETRIC ASYMMETRIC"
                    .split(" ");

    private static final String[] TAKE_UNIT = {"EXTRACT", "TIMESTAMPADD", "TIMESTAMPDIFF"};

    /**
     * An expression for the query.
     *
     * @param text as the user wrote it, without hints
     * @param sides those whose columns it names outside subqueries
     * @param targetColumns the target's columns among those
     * @param isColumn whether it is a whole column, so that evaluating it cannot fail
     */
    record Bound(
            String text,
            String sql,
            Rows scope,
            Set<JoinSide> sides,
            List<String> targetColumns,
            boolean hasSubquery,
            boolean isColumn) {}

    /**
     * The query tests a condition once for each value, so each test must give the same result. As
     * in Spark, that rules out subqueries and varying functions.
     */
    Bound condition(List<Token> tokens, Rows scope) {
        for (int i = 0; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            boolean varies =
                    token.isAny("RAND", "RAND_INTEGER", "UUID", "CURRENT_ROW_TIMESTAMP", "PROCTIME")
                            || (token.is("UNIX_TIMESTAMP") && Token.at(tokens, i + 2).is(")"));
            if (varies && Token.at(tokens, i + 1).is("(")) {
                throw options.invalid(
                                "a condition of MERGE cannot call %s, whose result varies",
                                token.text())
                        .remedy("Call it in the source's query");
            }
        }
        Bound bound = value(tokens, scope);
        if (bound.hasSubquery()) {
            throw options.invalid("a condition of MERGE cannot have a subquery")
                    .remedy("Move it into the source's query");
        }
        return bound;
    }

    Bound value(List<Token> tokens, Rows scope) {
        StringBuilder sql = new StringBuilder();
        Set<JoinSide> sides = new HashSet<>();
        List<String> targetColumns = new ArrayList<>();
        boolean hasSubquery = false;
        boolean isColumn = false;
        boolean expectsOperand = true;
        for (int i = 0, end; i < tokens.size(); i = end) {
            Token token = tokens.get(i);
            List<String> name =
                    mayBeColumn(tokens, i, expectsOperand) ? Token.nameAt(tokens, i) : List.of();
            Resolved column =
                    name.isEmpty() ? null : resolve(name, scope, token.kind() == Token.Kind.QUOTED);
            boolean afterSimilar = token.is("TO") && Token.at(tokens, i - 1).is("SIMILAR");
            expectsOperand = false;
            if (column != null) {
                end = i + 2 * name.size() - 1;
                sql.append(' ').append(column.side().reference(column.path()));
                sides.add(column.side());
                if (column.side().equals(target)) {
                    targetColumns.add(column.path().get(0));
                }
                isColumn = i == 0 && end == tokens.size() && column.path().size() == 1;
            } else if (Token.startsQuery(tokens, i)) {
                end = Token.afterGroup(tokens, i);
                sql.append(' ').append(subqueries.of(tokens.subList(i, end)));
                hasSubquery = true;
            } else if (token.is("OVER") && Token.at(tokens, i - 1).is(")")) {
                throw options.invalid("a clause of MERGE cannot have a window function")
                        .remedy("Call it in the source's query");
            } else {
                // A type follows AS, up to the end of its CAST.
                end = token.is("AS") ? Token.find(tokens, i, ")") : i + 1;
                tokens.subList(i, end).forEach(each -> sql.append(each.toFlink()));
                expectsOperand =
                        afterSimilar
                                || (token.kind() == Token.Kind.SYMBOL
                                        ? !token.isAny(")", "]", ".")
                                        : token.isAny(OPERATORS));
            }
        }
        return new Bound(
                Token.display(tokens),
                "(" + sql.toString().strip() + ")",
                scope,
                sides,
                targetColumns,
                hasSubquery,
                isColumn);
    }

    /** Tells a column such as {@code day} from the same word as a unit, a type or a function. */
    private static boolean mayBeColumn(List<Token> tokens, int i, boolean expectsOperand) {
        Token token = tokens.get(i);
        int parts = Token.nameAt(tokens, i).size();
        Token after = Token.at(tokens, i + 2 * parts - 1);
        if (parts == 0 || Token.at(tokens, i - 1).is(".") || after.is("(")) {
            return false;
        }
        boolean isSyntax =
                token.isAny(KEYWORDS)
                        || after.kind() == Token.Kind.STRING
                        || (token.isAny("ARRAY", "MAP") && after.is("["))
                        || (Token.at(tokens, i - 1).is("(")
                                && Token.at(tokens, i - 2).isAny(TAKE_UNIT));
        return parts > 1 || token.kind() == Token.Kind.QUOTED || (expectsOperand && !isSyntax);
    }

    private record Resolved(JoinSide side, List<String> path) {}

    /** Returns null for a single word that is no column, because it may be a keyword. */
    private @Nullable Resolved resolve(List<String> name, Rows scope, boolean quoted) {
        List<Resolved> found = new ArrayList<>();
        for (JoinSide side : List.of(target, source)) {
            side.withoutQualifier(name).stream()
                    .filter(path -> side.has(path.get(0)))
                    .findFirst()
                    .ifPresent(path -> found.add(new Resolved(side, path)));
        }
        if (found.isEmpty()) {
            Stream.of(target, source)
                    .filter(side -> side.has(name.get(0)))
                    .forEach(side -> found.add(new Resolved(side, name)));
        }
        List<Resolved> visible =
                found.stream().filter(each -> sidesOf(scope).contains(each.side())).toList();
        String shown = String.join(".", name);
        if (visible.size() == 1) {
            return visible.get(0);
        } else if (visible.size() > 1) {
            throw options.invalid(
                            "`%s` is ambiguous in MERGE, because both the target and the source have it",
                            shown)
                    .remedy("Give them different aliases, and write one before the name");
        } else if (!found.isEmpty()) {
            throw options.invalid(
                            "%s cannot read `%s`, because there is no %s row",
                            scope.sql(), shown, scope == Rows.NOT_MATCHED ? "target" : "source")
                    .remedy("Use the other side's columns");
        } else if (quoted || name.size() > 1) {
            List<String> known =
                    sidesOf(scope).stream()
                            .flatMap(
                                    side ->
                                            side.columns().getFieldNames().stream()
                                                    .map(column -> side.alias() + "." + column))
                            .toList();
            throw options.invalid("MERGE finds no column `%s`", shown)
                    .remedy("Did you mean `%s`?", Spelling.nearest(shown, known).orElse(""));
        }
        return null;
    }

    List<JoinSide> sidesOf(Rows scope) {
        return switch (scope) {
            case MATCHED -> List.of(target, source);
            case NOT_MATCHED -> List.of(source);
            case NOT_MATCHED_BY_SOURCE -> List.of(target);
        };
    }

    /** Splits a condition into parts that must all hold. */
    static List<List<Token>> conjuncts(List<Token> tokens) {
        if (tokens.size() > 2
                && tokens.get(0).is("(")
                && Token.afterGroup(tokens, 0) == tokens.size()
                && !Token.startsQuery(tokens, 0)) {
            return conjuncts(tokens.subList(1, tokens.size() - 1));
        } else if (Token.find(tokens, 0, "OR") < tokens.size()) {
            return List.of(tokens);
        }
        List<List<Token>> parts = new ArrayList<>();
        int start = 0;
        boolean inBetween = false;
        for (int i = Token.find(tokens, 0, "AND", "BETWEEN");
                i < tokens.size();
                i = Token.find(tokens, i + 1, "AND", "BETWEEN")) {
            if (tokens.get(i).is("AND") && !inBetween) {
                parts.addAll(conjuncts(tokens.subList(start, i)));
                start = i + 1;
            }
            inBetween = tokens.get(i).is("BETWEEN");
        }
        parts.addAll(
                start == 0 ? List.of(tokens) : conjuncts(tokens.subList(start, tokens.size())));
        return parts;
    }
}
