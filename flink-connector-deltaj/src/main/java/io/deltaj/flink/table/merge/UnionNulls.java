package io.deltaj.flink.table.merge;

import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Gives a bare NULL in a branch of the source's UNION the type that another branch has in that
 * column, as Spark does. Flink refuses a NULL without a type.
 */
final class UnionNulls {
    /** Starts a NULL's name while its branch is typed alone. Its token's index follows. */
    private static final String MARK = "$deltaj_null";

    private UnionNulls() {}

    /**
     * Returns the source with the NULLs cast whose type can be found.
     *
     * @param typeOf gives the columns of a query
     */
    static String typed(String source, Function<String, RowType> typeOf) {
        List<Token> all = Token.split(source);
        if (!Token.at(all, 0).is("(")) {
            return source;
        }
        List<Token> query = new ArrayList<>(all.subList(1, all.size() - 1));
        int first = Token.at(query, 0).is("WITH") ? Token.find(query, 0, "SELECT") : 0;
        int last = Token.find(query, first, "ORDER", "LIMIT");
        String with = Token.print(query.subList(0, first));
        List<String> branches = new ArrayList<>();
        for (int start = first, end; start < last; start = end + 1) {
            start += query.get(start).isAny("ALL", "DISTINCT") ? 1 : 0;
            end = Token.find(query.subList(0, last), start, "UNION", "EXCEPT", "INTERSECT");
            branches.add(with + " " + marked(query.subList(start, end), start));
        }
        if (branches.size() < 2 || branches.stream().noneMatch(sql -> sql.contains(MARK))) {
            return source;
        }
        Map<Integer, Integer> columnOfNull = new HashMap<>();
        Map<Integer, LogicalType> types = new HashMap<>();
        for (String branch : branches) {
            List<RowType.RowField> fields = typeOf.apply(branch).getFields();
            for (int i = 0; i < fields.size(); i++) {
                String name = fields.get(i).getName();
                if (name.startsWith(MARK)) {
                    columnOfNull.put(Integer.parseInt(name.substring(MARK.length())), i);
                } else {
                    types.putIfAbsent(i, fields.get(i).getType());
                }
            }
        }
        columnOfNull.forEach(
                (at, column) -> {
                    LogicalType type = types.get(column);
                    if (type != null) {
                        query.set(at, new Token(Token.Kind.WORD, nullOf(type), true));
                    }
                });
        return "(" + Token.print(query) + ")";
    }

    /** The type of the empty string, CHAR(0), cannot be written. */
    private static String nullOf(LogicalType type) {
        return "CAST(NULL AS %s)"
                .formatted(
                        type.is(LogicalTypeFamily.CHARACTER_STRING)
                                ? "STRING"
                                : type.asSerializableString());
    }

    /** Names each bare NULL of a branch, because a * before it hides which column it is. */
    private static String marked(List<Token> branch, int offset) {
        if (Token.at(branch, 0).is("(") && Token.afterGroup(branch, 0) == branch.size()) {
            return "(" + marked(branch.subList(1, branch.size() - 1), offset + 1) + ")";
        } else if (!Token.at(branch, 0).is("SELECT")) {
            return Token.print(branch);
        }
        int at = Token.at(branch, 1).isAny("ALL", "DISTINCT") ? 2 : 1;
        int from = Token.find(branch, at, "FROM");
        String start = Token.print(branch.subList(0, at));
        List<String> items = new ArrayList<>();
        for (List<Token> item : Token.items(branch.subList(at, from))) {
            boolean bare =
                    Token.at(item, 0).is("NULL")
                            && item.size() <= (Token.at(item, 1).is("AS") ? 3 : 2);
            items.add(
                    bare
                            ? "CAST(NULL AS INT) AS " + Token.quote(MARK + (offset + at))
                            : Token.print(item));
            at += item.size() + 1;
        }
        return start
                + " "
                + String.join(", ", items)
                + " "
                + Token.print(branch.subList(from, branch.size()));
    }
}
