package io.deltaj.flink.table.merge;

import io.deltaj.flink.sink.rowlevel.MergeAction;
import io.deltaj.flink.sink.rowlevel.MergeAction.Rows;
import io.deltaj.flink.table.merge.MergeStatement.Relation;
import io.deltaj.flink.table.merge.MergeStatement.When;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Splits a MERGE by Spark's grammar. Flink's own parser knows only one clause of each of two kinds,
 * and a connector cannot reach it.
 */
final class MergeParser {
    private final List<Token> tokens;
    private int position;

    private MergeParser(List<Token> tokens) {
        this.tokens = tokens;
    }

    /** Throws an {@link IllegalArgumentException} that says what was expected, and where. */
    static MergeStatement parse(String text) {
        return new MergeParser(Token.split(text)).statement();
    }

    private MergeStatement statement() {
        expect("MERGE");
        boolean evolves = accept("WITH");
        if (evolves) {
            expect("SCHEMA");
            expect("EVOLUTION");
        }
        expect("INTO");
        Relation target = target();
        expect("USING");
        Relation source = source();
        expect("ON");
        List<Token> condition = expression("WHEN", ";");
        List<When> clauses = new ArrayList<>();
        do {
            clauses.add(clause(clauses));
        } while (peek().is("WHEN"));
        boolean ended = false;
        while (accept(";")) {
            ended = true;
        }
        if (position < tokens.size()) {
            throw expected(ended ? "the end, as a call runs one statement" : "WHEN or the end");
        }
        return new MergeStatement(evolves, target, source, condition, clauses);
    }

    private Relation target() {
        int start = position;
        List<String> name = name("a table");
        if (peek().kind() == Token.Kind.HINT) {
            throw invalid("the target takes no hints. Store the options with ALTER TABLE");
        }
        return new Relation(name, tokens.subList(start, position), alias("USING"), List.of());
    }

    private Relation source() {
        int start = position;
        List<String> name = List.of();
        List<Token> body = new ArrayList<>();
        if (accept("VALUES")) {
            do {
                accept("ROW");
                group();
            } while (accept(","));
            body.addAll(Token.split("("));
            body.addAll(tokens.subList(start, position));
            body.addAll(Token.split(")"));
        } else {
            if (peek().is("(")) {
                group();
            } else if (peek().is("SELECT")) {
                throw expected("parentheses around the query");
            } else {
                name = name("a table, or a query in parentheses");
                position += peek().kind() == Token.Kind.HINT ? 1 : 0;
            }
            body.addAll(tokens.subList(start, position));
        }
        String alias = alias("ON");
        List<String> columns =
                alias != null && peek().is("(") ? inParentheses(this::identifier) : List.of();
        return new Relation(name, body, alias, columns);
    }

    private @Nullable String alias(String next) {
        return accept("AS") || (peek().isName() && !peek().isAny(next, "ON", "WHEN"))
                ? identifier()
                : null;
    }

    private When clause(List<When> earlier) {
        expect("WHEN");
        Rows rows = rows();
        if (earlier.stream()
                .anyMatch(
                        clause -> clause.action().rows() == rows && clause.condition().isEmpty())) {
            throw invalid(
                    "only the last %s clause may omit its condition. Add one, or change their order"
                            .formatted(rows.sql()));
        }
        List<Token> condition = accept("AND") ? expression("THEN", "WHEN", ";") : List.of();
        expect("THEN");
        if (rows == Rows.NOT_MATCHED) {
            expect("INSERT");
            return insert(condition);
        }
        boolean matched = rows == Rows.MATCHED;
        if (accept("DELETE")) {
            return new When(
                    matched ? MergeAction.MATCHED_DELETE : MergeAction.UNMATCHED_DELETE,
                    condition,
                    false,
                    List.of(),
                    List.of());
        } else if (!accept("UPDATE")) {
            throw expected("UPDATE or DELETE");
        }
        expect("SET");
        if (matched && accept("*")) {
            return new When(MergeAction.MATCHED_UPDATE, condition, true, List.of(), List.of());
        }
        List<List<String>> columns = new ArrayList<>();
        List<List<Token>> values = new ArrayList<>();
        do {
            columns.add(name("a column"));
            expect("=");
            values.add(expression(",", "WHEN", "WHERE", ";"));
        } while (accept(","));
        return new When(
                matched ? MergeAction.MATCHED_UPDATE : MergeAction.UNMATCHED_UPDATE,
                condition,
                false,
                columns,
                values);
    }

    private Rows rows() {
        boolean not = accept("NOT");
        expect("MATCHED");
        if (!not) {
            return Rows.MATCHED;
        } else if (!accept("BY") || accept("TARGET")) {
            return Rows.NOT_MATCHED;
        } else if (accept("SOURCE")) {
            return Rows.NOT_MATCHED_BY_SOURCE;
        }
        throw expected("SOURCE or TARGET");
    }

    private When insert(List<Token> condition) {
        if (accept("*")) {
            return new When(MergeAction.INSERT, condition, true, List.of(), List.of());
        }
        List<List<String>> columns =
                peek().is("VALUES") ? List.of() : inParentheses(() -> name("a column"));
        expect("VALUES");
        return new When(
                MergeAction.INSERT,
                condition,
                false,
                columns,
                inParentheses(() -> expression(",", ")")));
    }

    private <T> List<T> inParentheses(Supplier<T> item) {
        expect("(");
        List<T> items = new ArrayList<>();
        do {
            items.add(item.get());
        } while (accept(","));
        expect(")");
        return items;
    }

    /** Takes an expression whose brackets pair up, so that it stays one inside a longer query. */
    private List<Token> expression(String... ends) {
        int start = position;
        int end = Token.find(tokens, start, ends);
        if (end == start) {
            throw expected("an expression");
        }
        while (position < end) {
            if (peek().isAny("(", "[")) {
                group();
            } else if (peek().isAny(")", "]")) {
                throw expected("an opening bracket for this one");
            } else {
                position++;
            }
        }
        return tokens.subList(start, position);
    }

    private void group() {
        int end = peek().isAny("(", "[") ? Token.afterGroup(tokens, position) : -1;
        if (end < 0) {
            throw expected("a pair of brackets");
        }
        position = end;
    }

    private List<String> name(String what) {
        List<String> parts = Token.nameAt(tokens, position);
        if (parts.isEmpty()) {
            throw expected(what);
        }
        position += 2 * parts.size() - 1;
        return parts;
    }

    private String identifier() {
        if (!peek().isName()) {
            throw expected("a name");
        }
        return tokens.get(position++).name();
    }

    private Token peek() {
        return Token.at(tokens, position);
    }

    private boolean accept(String spelling) {
        boolean found = peek().is(spelling);
        position += found ? 1 : 0;
        return found;
    }

    private void expect(String spelling) {
        if (!accept(spelling)) {
            throw expected(spelling);
        }
    }

    private IllegalArgumentException expected(String what) {
        String next = Token.display(tokens.stream().skip(position).limit(6).toList());
        return invalid(
                "expected %s, but found %s"
                        .formatted(what, next.isEmpty() ? "the end" : "\"%.80s\"".formatted(next)));
    }

    private static IllegalArgumentException invalid(String problem) {
        return new IllegalArgumentException("Cannot parse the MERGE statement: " + problem + ".");
    }
}
