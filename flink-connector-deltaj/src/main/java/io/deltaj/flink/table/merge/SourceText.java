package io.deltaj.flink.table.merge;

import io.deltaj.storage.Location;

import org.apache.flink.table.catalog.ObjectPath;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;

/**
 * Prepares the source of a MERGE, or a subquery, for Flink. It checks the names of the tables that
 * it reads, and makes it read the target at the version that the statement reads.
 *
 * @param hint gives that version, or is empty if the session forbids hints
 */
record SourceText(MergeCatalog catalog, Location target, String hint) {
    private static final String[] AFTER_FROM = {
        "SELECT",
        "WHERE",
        "GROUP",
        "HAVING",
        "WINDOW",
        "QUALIFY",
        "ORDER",
        "LIMIT",
        "UNION",
        "EXCEPT",
        "INTERSECT"
    };

    /** Where a token stands in the query of its pair of parentheses. */
    private enum Place {
        NO_QUERY,
        FROM,
        ELSEWHERE
    }

    /** Takes a table's name with its hint, or a query in parentheses. */
    String of(List<Token> given) {
        List<Token> tokens = withTypedNulls(given);
        Set<String> defined = definedNames(tokens);
        Deque<Place> outer = new ArrayDeque<>();
        Place place = Place.NO_QUERY;
        boolean expectsTable = true;
        StringBuilder sql = new StringBuilder();
        for (int i = 0; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            Token before = Token.at(tokens, i - 1);
            List<String> name = expectsTable ? Token.nameAt(tokens, i) : List.of();
            Token after = Token.at(tokens, i + 2 * name.size() - 1);
            Optional<ObjectPath> table =
                    name.isEmpty()
                                    || after.is("(")
                                    || token.isAny("SELECT", "WITH", "VALUES", "LATERAL", "TABLE")
                                    || (name.size() == 1 && defined.contains(name.get(0)))
                            ? Optional.empty()
                            : catalog.find(name);
            if (table.isPresent()) {
                boolean takesHint =
                        !before.is("TABLE") && !after.is("FOR") && after.kind() != Token.Kind.HINT;
                sql.append(' ')
                        .append(
                                Token.quote(
                                        table.get().getDatabaseName(),
                                        table.get().getObjectName()));
                sql.append(takesHint && isTarget(table.get()) ? hint : "");
                i += 2 * name.size() - 2;
                expectsTable = false;
                continue;
            }
            sql.append(token.toFlink());
            if (token.isAny("(", "[")) {
                outer.push(place);
                place = Place.NO_QUERY;
                continue;
            }
            boolean keyword = !before.is(".");
            if (token.isAny(")", "]")) {
                place = outer.pop();
            } else if (keyword
                    && token.isAny(AFTER_FROM)
                    && (place == Place.FROM || token.is("SELECT"))) {
                place = Place.ELSEWHERE;
            } else if (keyword
                    && token.is("FROM")
                    && place == Place.ELSEWHERE
                    && !before.is("DISTINCT")) {
                place = Place.FROM;
            }
            expectsTable =
                    keyword
                            && (token.isAny("JOIN", "TABLE")
                                    || (place == Place.FROM
                                            && token.isAny("FROM", ",")
                                            && !before.is("DISTINCT")));
        }
        return sql.toString();
    }

    /** Gives each NULL in VALUES the type of its column, as Flink refuses one without a type. */
    private static List<Token> withTypedNulls(List<Token> tokens) {
        if (!Token.at(tokens, 0).is("(") || !Token.at(tokens, 1).is("VALUES")) {
            return tokens;
        }
        List<List<List<Token>>> rows =
                Token.items(tokens.subList(2, tokens.size() - 1)).stream()
                        .map(Token::fieldsOf)
                        .toList();
        if (rows.stream().anyMatch(row -> row.isEmpty() || row.size() != rows.get(0).size())) {
            return tokens;
        }
        String[] nulls = new String[rows.get(0).size()];
        Arrays.setAll(
                nulls,
                i ->
                        rows.stream()
                                .map(row -> Token.print(row.get(i)))
                                .filter(value -> !value.equalsIgnoreCase("NULL"))
                                .findFirst()
                                .map(sample -> "CASE WHEN FALSE THEN " + sample + " END")
                                .orElse("CAST(NULL AS STRING)"));
        StringJoiner values = new StringJoiner(", ", "(VALUES ", ")");
        for (List<List<Token>> row : rows) {
            StringJoiner fields = new StringJoiner(", ", "(", ")");
            for (int i = 0; i < nulls.length; i++) {
                String value = Token.print(row.get(i));
                fields.add(value.equalsIgnoreCase("NULL") ? nulls[i] : value);
            }
            values.add(fields.toString());
        }
        return Token.split(values.toString());
    }

    private boolean isTarget(ObjectPath path) {
        return catalog.tableAt(path).filter(table -> table.location().equals(target)).isPresent();
    }

    /** Returns the names that WITH defines. */
    private static Set<String> definedNames(List<Token> tokens) {
        Set<String> names = new HashSet<>();
        for (int i = 0; i < tokens.size(); i++) {
            if (tokens.get(i).isName() && Token.at(tokens, i - 1).isAny("WITH", ",")) {
                int as = Token.at(tokens, i + 1).is("(") ? Token.afterGroup(tokens, i + 1) : i + 1;
                if (Token.at(tokens, as).is("AS") && Token.at(tokens, as + 1).is("(")) {
                    names.add(tokens.get(i).name());
                }
            }
        }
        return names;
    }
}
