package io.deltaj.flink.table.merge;

import io.deltaj.flink.sink.rowlevel.ClausePlan;
import io.deltaj.flink.sink.rowlevel.MergeAction.Rows;
import io.deltaj.flink.sink.rowlevel.MergeClause;
import io.deltaj.flink.sink.rowlevel.MergeClause.Assignment;
import io.deltaj.flink.table.merge.MergeExpressions.Bound;
import io.deltaj.flink.table.merge.MergeStatement.When;

import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes the query whose rows are the input of a {@link ClausePlan}. */
final class MergeQuery {
    /** The target's metadata columns. */
    static final String FILE = "$deltaj_file";

    static final String ROW_INDEX = "$deltaj_row";

    /** In place of a clause's number: the writers do not need this row. */
    static final int IGNORED = -3;

    /**
     * Null where the join has found no source row, even if all columns of a source row are null.
     */
    private static final String HAS_SOURCE = "$deltaj_source";

    private final MergeStatement statement;
    private final MergeExpressions expressions;
    private final JoinSide target;
    private final JoinSide source;
    private final Bound on;
    private final List<@Nullable Bound> conditions = new ArrayList<>();
    private final List<Bound> values = new ArrayList<>();
    private final List<MergeClause> clauses = new ArrayList<>();

    /** The query's select list from {@link ClausePlan#FIRST_VALUE} on. */
    private final List<String> fields = new ArrayList<>();

    MergeQuery(MergeStatement statement, MergeExpressions expressions, MergeColumns columns) {
        this.statement = statement;
        this.expressions = expressions;
        this.target = expressions.target();
        this.source = expressions.source();
        this.on = expressions.condition(statement.condition(), Rows.MATCHED);
        for (When clause : statement.clauses()) {
            conditions.add(
                    clause.condition().isEmpty()
                            ? null
                            : expressions.condition(clause.condition(), clause.action().rows()));
        }
        for (When clause : statement.clauses()) {
            List<Assignment> assignments = new ArrayList<>();
            for (MergeColumns.Setting setting : columns.of(clause)) {
                assignments.add(
                        new Assignment(
                                setting.path(), fieldOf(setting.value(), clause.action().rows())));
            }
            Bound condition = conditions.get(clauses.size());
            clauses.add(
                    new MergeClause(
                            clause.action(),
                            condition == null ? null : condition.text(),
                            clause.star(),
                            assignments));
        }
    }

    /** Selects a value of the next clause, and returns its position in the query's rows. */
    private int fieldOf(List<Token> value, Rows scope) {
        if (value.size() == 1 && value.get(0).isAny("NULL", "DEFAULT")) {
            return value.get(0).is("NULL") ? Assignment.NULL : Assignment.DEFAULT;
        }
        Bound bound = expressions.value(value, scope);
        values.add(bound);
        // Values share only a whole column. Two calls of UUID() must give two results.
        int known = bound.isColumn() ? fields.indexOf(bound.sql()) : -1;
        if (known >= 0) {
            return ClausePlan.FIRST_VALUE + known;
        }
        fields.add(bound.isColumn() ? bound.sql() : onlyForNextClause(bound.sql()));
        return ClausePlan.FIRST_VALUE + fields.size() - 1;
    }

    /** A value is computed only for its clause's rows, as it may fail on others. */
    private String onlyForNextClause(String value) {
        return "CASE WHEN "
                + clauseNumber(IGNORED)
                + " = "
                + clauses.size()
                + " THEN "
                + value
                + " END";
    }

    /** Returns the number of the first clause that applies to a joined row. */
    private String clauseNumber(int onlyMatched) {
        return "CASE WHEN "
                + Token.quote(target.alias(), FILE)
                + " IS NULL THEN "
                + firstOf(Rows.NOT_MATCHED, IGNORED)
                + " WHEN "
                + Token.quote(source.alias(), HAS_SOURCE)
                + " IS NULL THEN "
                + firstOf(Rows.NOT_MATCHED_BY_SOURCE, IGNORED)
                + " ELSE "
                + firstOf(Rows.MATCHED, onlyMatched)
                + " END";
    }

    private String firstOf(Rows rows, int otherwise) {
        StringBuilder tests = new StringBuilder();
        int last = otherwise;
        for (int i = 0; i < conditions.size(); i++) {
            Bound condition = conditions.get(i);
            if (statement.clauses().get(i).action().rows() != rows) {
                continue;
            }
            if (condition == null) {
                last = i;
            } else {
                tests.append(" WHEN ").append(condition.sql()).append(" THEN ").append(i);
            }
        }
        return tests.isEmpty() ? Integer.toString(last) : "CASE" + tests + " ELSE " + last + " END";
    }

    String sql() {
        boolean onlyInserts = statement.clausesFor(Rows.NOT_MATCHED).size() == clauses.size();
        List<String> selected = new ArrayList<>();
        selected.add(clauseNumber(onlyInserts ? IGNORED : ClausePlan.ONLY_MATCHED));
        selected.add(Token.quote(target.alias(), FILE));
        selected.add(Token.quote(target.alias(), ROW_INDEX));
        selected.addAll(fields);
        String list =
                IntStream.range(0, selected.size())
                        .mapToObj(i -> selected.get(i) + " AS f" + i)
                        .collect(Collectors.joining(", "));
        boolean allOfSource = !statement.clausesFor(Rows.NOT_MATCHED).isEmpty();
        boolean allOfTarget = !statement.clausesFor(Rows.NOT_MATCHED_BY_SOURCE).isEmpty();
        String join =
                allOfSource ? (allOfTarget ? "FULL" : "LEFT") : (allOfTarget ? "RIGHT" : "INNER");
        return "SELECT "
                + list
                + " FROM "
                + select(source, "TRUE AS " + Token.quote(HAS_SOURCE), "TRUE")
                + " "
                + join
                + " JOIN "
                + select(target, Token.quote(FILE) + ", " + Token.quote(ROW_INDEX), targetFilter())
                + " ON "
                + on.sql();
    }

    private static String select(JoinSide side, String extra, String filter) {
        String columns =
                side.columns().getFieldNames().stream()
                        .map(name -> Token.quote(name) + ", ")
                        .collect(Collectors.joining());
        return "(SELECT "
                + columns
                + extra
                + " FROM "
                + side.from()
                + " WHERE "
                + filter
                + ") AS "
                + Token.quote(side.alias());
    }

    /** Keeps the target rows that may be matched, or changed for want of a match. */
    private String targetFilter() {
        List<String> parts =
                MergeExpressions.conjuncts(statement.condition()).stream()
                        .map(part -> expressions.value(part, Rows.MATCHED))
                        .filter(part -> part.sides().equals(Set.of(target)))
                        .map(Bound::sql)
                        .toList();
        StringBuilder filter = new StringBuilder("(" + String.join(" AND ", parts) + ")");
        for (int i = 0; i < clauses.size(); i++) {
            if (clauses.get(i).action().rows() == Rows.NOT_MATCHED_BY_SOURCE) {
                Bound condition = conditions.get(i);
                if (condition == null) {
                    return "TRUE";
                }
                filter.append(" OR ").append(condition.sql());
            }
        }
        return parts.isEmpty() ? "TRUE" : filter.toString();
    }

    /**
     * A query of the source, or of one expression from the sides that it may read.
     *
     * @param subject what an error calls it
     * @param needed whether the whole query may hide a fault, by reading a side that is out of
     *     reach
     */
    record Probe(String subject, String sql, boolean needed) {}

    /** Returns the queries that tell which part Flink refuses. */
    List<Probe> probes() {
        List<Probe> probes = new ArrayList<>();
        probes.add(new Probe(MergeSession.SOURCE, "SELECT * FROM " + source.from(), false));
        Stream.concat(Stream.of(on), conditions.stream())
                .filter(Objects::nonNull)
                .forEach(each -> probes.add(probe(each, "SELECT 1 FROM %s WHERE %s")));
        values.stream()
                .filter(each -> !each.isColumn())
                .forEach(each -> probes.add(probe(each, "SELECT %2$s, 1 FROM %1$s")));
        return probes;
    }

    private Probe probe(Bound expression, String format) {
        String from =
                expressions.sidesOf(expression.scope()).stream()
                        .map(JoinSide::from)
                        .collect(Collectors.joining(", "));
        return new Probe(
                "\"%.200s\"".formatted(expression.text()),
                String.format(Locale.ROOT, format, from, expression.sql()),
                expression.hasSubquery() && expression.scope() != Rows.MATCHED);
    }

    ClausePlan plan(RowType inputType, boolean evolves) {
        return new ClausePlan(on.text(), on.targetColumns(), clauses, inputType, evolves);
    }
}
