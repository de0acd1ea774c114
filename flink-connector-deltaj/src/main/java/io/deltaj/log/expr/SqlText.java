package io.deltaj.log.expr;

import io.deltaj.common.Internal;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.PrimitiveType;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Prints expressions as Spark SQL that parses back to the same meaning. */
@Internal
public final class SqlText {
    private static final Pattern PLAIN_NAME = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");
    private static final Pattern LISTED_NAME =
            Pattern.compile("\\s*+(?:`((?:[^`]++|``)*+)`|([^`.,\\s]++))\\s*+([.,]|\\z)");

    /** The names that are printed in backticks, since they could be read as syntax. */
    private static final Set<String> KEYWORDS =
            Set.of(
                    ("AND OR NOT IN IS NULL TRUE FALSE LIKE ILIKE RLIKE REGEXP ESCAPE BETWEEN CASE"
                                    + " WHEN THEN ELSE END AS DISTINCT FROM FOR DIV SELECT"
                                    + " CURRENT_DATE CURRENT_TIMESTAMP CURRENT_PATH ALL BOTH LEADING TRAILING")
                            .split(" "));

    private SqlText() {}

    public static String print(Expression expression) {
        if (expression instanceof Column column) {
            return column.path().stream().map(SqlText::name).collect(Collectors.joining("."));
        }
        if (expression instanceof Literal literal) {
            return literal(literal);
        }
        if (expression instanceof Cast cast) {
            return "CAST(" + print(cast.input()) + " AS " + type(cast.type()) + ")";
        }
        return call((Call) expression);
    }

    /** Quotes a column's name if it needs it. */
    public static String name(String name) {
        return PLAIN_NAME.matcher(name).matches()
                        && !KEYWORDS.contains(name.toUpperCase(Locale.ROOT))
                ? name
                : "`" + name.replace("`", "``") + "`";
    }

    /** Prints a list of column paths for {@link #parseNames}. */
    public static String printNames(List<List<String>> paths) {
        return paths.stream().map(path -> print(new Column(path))).collect(Collectors.joining(","));
    }

    /** Reads a list of column paths such as {@code a, b.c, `d e`}. */
    public static List<List<String>> parseNames(String text) {
        List<List<String>> paths = new ArrayList<>();
        List<String> path = new ArrayList<>();
        Matcher name = LISTED_NAME.matcher(text);
        String separator = "";
        for (int start = 0;
                !separator.isEmpty() || !text.substring(start).isBlank();
                start = name.end()) {
            if (!name.region(start, text.length()).lookingAt()) {
                throw new IllegalArgumentException(
                        "'%s' is not a list of columns such as: a, b.c, `d e`".formatted(text));
            }
            path.add(name.group(1) == null ? name.group(2) : name.group(1).replace("``", "`"));
            separator = name.group(3);
            if (!separator.equals(".")) {
                paths.add(List.copyOf(path));
                path.clear();
            }
        }
        return paths;
    }

    private static String call(Call call) {
        if (call.isWithoutParentheses()) {
            return call.operator().sql();
        }
        List<Expression> arguments = call.arguments();
        return switch (call.operator()) {
            case AND,
                    OR,
                    EQUAL,
                    NULL_SAFE_EQUAL,
                    LESS,
                    LESS_OR_EQUAL,
                    GREATER,
                    GREATER_OR_EQUAL,
                    ADD,
                    SUBTRACT,
                    MULTIPLY,
                    DIVIDE,
                    INTEGER_DIVIDE,
                    REMAINDER ->
                    "(" + join(arguments, " " + call.operator().sql() + " ") + ")";
            case NOT -> "(NOT " + print(call.argument(0)) + ")";
            case IS_NULL -> "(" + print(call.argument(0)) + " IS NULL)";
            case IN ->
                    "(%s IN (%s))"
                            .formatted(
                                    print(call.argument(0)),
                                    join(arguments.subList(1, arguments.size()), ", "));
            case LIKE ->
                    "(%s LIKE %s)"
                            .formatted(
                                    print(call.argument(0)),
                                    join(arguments.subList(1, arguments.size()), " ESCAPE "));
            case CASE -> caseWhen(arguments);
            default -> call.operator().sql() + "(" + join(arguments, ", ") + ")";
        };
    }

    private static String caseWhen(List<Expression> arguments) {
        StringBuilder text = new StringBuilder("CASE");
        for (int i = 0; i < arguments.size() - 1; i += 2) {
            text.append(" WHEN ").append(join(arguments.subList(i, i + 2), " THEN "));
        }
        return text + " ELSE " + print(arguments.get(arguments.size() - 1)) + " END";
    }

    private static String join(List<Expression> expressions, String separator) {
        return expressions.stream().map(SqlText::print).collect(Collectors.joining(separator));
    }

    private static String literal(Literal literal) {
        Object value = literal.value();
        if (value == null) {
            return literal.type() == PrimitiveType.VOID
                    ? "NULL"
                    : "CAST(NULL AS " + type(literal.type()) + ")";
        }
        if (value instanceof BigDecimal decimal) {
            return decimal.toPlainString() + (decimal.scale() > 0 ? "" : "BD");
        }
        if (!(literal.type() instanceof PrimitiveType type)) {
            return value.toString();
        }
        return switch (type) {
            case BYTE -> value + "Y";
            case SHORT -> value + "S";
            case LONG -> value + "L";
            case FLOAT, DOUBLE ->
                    Double.isFinite(((Number) value).doubleValue())
                            ? value + type(type).substring(0, 1)
                            : "CAST('" + value + "' AS " + type(type) + ")";
            case STRING -> "'" + value.toString().replace("\\", "\\\\").replace("'", "\\'") + "'";
            case BINARY -> "X'" + HexFormat.of().formatHex((byte[]) value) + "'";
            case DATE, TIMESTAMP, TIMESTAMP_NTZ -> type(type) + " '" + value + "'";
            default -> value.toString();
        };
    }

    private static String type(DataType type) {
        String name = type.toString().toUpperCase(Locale.ROOT);
        return switch (name) {
            case "BYTE" -> "TINYINT";
            case "SHORT" -> "SMALLINT";
            case "INTEGER" -> "INT";
            case "LONG" -> "BIGINT";
            default -> name;
        };
    }
}
