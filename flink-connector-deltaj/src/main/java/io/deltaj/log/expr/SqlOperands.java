package io.deltaj.log.expr;

import io.deltaj.log.expr.SqlLexer.Kind;
import io.deltaj.log.expr.SqlLexer.Token;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Supplier;

/** Parses the operands of operators: constants, columns, calls, CASE and CAST. */
final class SqlOperands {
    private static final Expression NULL = Literal.of(null);

    private final SqlTokens tokens;
    private final StructType schema;
    private final Supplier<Expression> expression;

    SqlOperands(SqlTokens tokens, StructType schema, Supplier<Expression> expression) {
        this.tokens = tokens;
        this.schema = schema;
        this.expression = expression;
    }

    Expression operand() {
        if (tokens.at(Kind.NUMBER)) {
            return SqlLexer.number(tokens.take(Kind.NUMBER).text());
        }
        if (tokens.at(Kind.STRING)) {
            StringBuilder adjacent = new StringBuilder();
            while (tokens.at(Kind.STRING)) {
                adjacent.append(tokens.take(Kind.STRING).text());
            }
            return Literal.of(adjacent.toString());
        }
        if (tokens.at(Kind.QUOTED)) {
            return column(tokens.take(Kind.QUOTED));
        }
        return tokens.skip("(") ? closed(expression.get()) : word();
    }

    DataType type() {
        String name = tokens.take(Kind.WORD).upper();
        List<Integer> sizes = new ArrayList<>();
        if (tokens.skip("(")) {
            do {
                sizes.add(Integer.valueOf(tokens.take(Kind.NUMBER).text()));
            } while (sizes.size() < 2 && tokens.skip(","));
            tokens.expect(")");
        }
        if (List.of("DECIMAL", "DEC", "NUMERIC").contains(name)) {
            return new DecimalType(
                    sizes.isEmpty() ? 10 : sizes.get(0), sizes.size() < 2 ? 0 : sizes.get(1));
        }
        boolean text = sizes.size() == 1 && List.of("VARCHAR", "CHAR").contains(name);
        DataType type = text ? PrimitiveType.STRING : sizes.isEmpty() ? primitive(name) : null;
        if (type == null) {
            throw unsupported("The type " + name);
        }
        return type;
    }

    private Expression word() {
        if (tokens.skip("NULL")) {
            return NULL;
        } else if (tokens.skip("TRUE")) {
            return Literal.of(true);
        } else if (tokens.skip("FALSE")) {
            return Literal.of(false);
        } else if (tokens.skipUnlessName("CASE")) {
            return caseWhen();
        }
        String name = tokens.peek().upper();
        Token word = tokens.take(Kind.WORD);
        if (tokens.skip("(")) {
            return closed(call(name, word.text()));
        }
        if (tokens.at(Kind.STRING) || (name.equals("INTERVAL") && tokens.at(Kind.NUMBER))) {
            return typedConstant(name);
        }
        // Without backticks, CURRENT_PATH is never a column for Spark.
        if (name.equals("CURRENT_PATH") || (name.equals("SELECT") && tokens.at(Kind.NUMBER))) {
            throw unsupported(name);
        }
        boolean readsClock = name.equals("CURRENT_DATE") || name.equals("CURRENT_TIMESTAMP");
        return readsClock && schema.find(name).isEmpty() && !tokens.peek().is(".")
                ? Call.withoutParentheses(Operator.valueOf(name))
                : column(word);
    }

    private Expression column(Token first) {
        List<String> path = new ArrayList<>(List.of(first.text()));
        while (tokens.skip(".")) {
            path.add(tokens.take(tokens.at(Kind.QUOTED) ? Kind.QUOTED : Kind.WORD).text());
        }
        return new Column(path);
    }

    private Expression typedConstant(String name) {
        DataType type = primitive(name);
        if (name.equals("X")) {
            String digits = tokens.take(Kind.STRING).text();
            return Literal.of(HexFormat.of().parseHex("0".repeat(digits.length() % 2) + digits));
        }
        if (type == null || !TypeRules.isTemporal(type)) {
            throw unsupported(name);
        }
        String text = tokens.take(Kind.STRING).text();
        Object value = Values.cast(text, type);
        // A TIMESTAMP stays a cast, because its instant depends on the time zone, which is known
        // only at binding.
        return type == PrimitiveType.TIMESTAMP
                ? new Cast(Literal.of(text), type)
                : new Literal(value, type);
    }

    private Expression caseWhen() {
        Expression subject = tokens.skipUnlessName("WHEN") ? null : expression.get();
        List<Expression> arguments = new ArrayList<>();
        if (subject != null) {
            tokens.expect("WHEN");
        }
        do {
            Expression when = expression.get();
            arguments.add(subject == null ? when : Expressions.equal(subject, when));
            tokens.expect("THEN");
            arguments.add(expression.get());
        } while (tokens.skip("WHEN"));
        arguments.add(tokens.skip("ELSE") ? expression.get() : NULL);
        tokens.expect("END");
        return new Call(Operator.CASE, arguments);
    }

    /** Parses the arguments of a call, between its parentheses. */
    private Expression call(String name, String spelling) {
        if (name.equals("CAST")) {
            Expression input = expression.get();
            tokens.expect("AS");
            return new Cast(input, type());
        } else if (name.equals("EXTRACT")) {
            return extract();
        } else if (name.equals("TRIM")) {
            return trim();
        } else if (name.equals("TRY_CAST")) {
            throw unsupported(name);
        }
        // Spark reads ALL before the arguments of any function as a keyword without effect.
        tokens.skipUnlessName("ALL");
        List<Expression> arguments = new ArrayList<>();
        while (!tokens.peek().is(")")) {
            String keyword = arguments.size() == 1 ? "FROM" : "FOR";
            if (!arguments.isEmpty() && !(name.startsWith("SUBSTR") && tokens.skip(keyword))) {
                tokens.expect(",");
            }
            arguments.add(expression.get());
        }
        return function(name, spelling, arguments);
    }

    private Expression extract() {
        String field = tokens.take(Kind.WORD).upper();
        tokens.expect("FROM");
        String function =
                switch (field) {
                    case "YEAR", "QUARTER", "MONTH", "DAY", "DAYOFWEEK", "HOUR", "MINUTE" -> field;
                    case "WEEK" -> "WEEKOFYEAR";
                    case "DOW" -> "DAYOFWEEK";
                    case "DOY" -> "DAYOFYEAR";
                    default -> throw unsupported("EXTRACT of " + field);
                };
        return function(function, function, List.of(expression.get()));
    }

    private Expression trim() {
        Operator operator = Operator.TRIM;
        boolean hasSide = true;
        if (tokens.skipUnlessName("LEADING")) {
            operator = Operator.LTRIM;
        } else if (tokens.skipUnlessName("TRAILING")) {
            operator = Operator.RTRIM;
        } else {
            hasSide = tokens.skipUnlessName("BOTH");
        }
        if (tokens.skipUnlessName("FROM")) {
            return new Call(operator, expression.get());
        }
        Expression first = expression.get();
        if (!hasSide && !tokens.peek().is("FROM")) {
            return new Call(operator, first);
        }
        tokens.expect("FROM");
        return new Call(operator, expression.get(), first);
    }

    private static Expression function(String name, String spelling, List<Expression> arguments) {
        DataType type = primitive(name.matches("TO_(DATE|TIMESTAMP.*)") ? name.substring(3) : name);
        if (type != null && arguments.size() == 1) {
            return new Cast(arguments.get(0), type);
        } else if (name.equals("ISNOTNULL") && arguments.size() == 1) {
            return Expressions.isNotNull(arguments.get(0));
        } else if (name.equals("IF") && arguments.size() == 3) {
            return new Call(Operator.CASE, arguments);
        } else if (name.equals("NULLIF") && arguments.size() == 2) {
            return new Call(
                    Operator.CASE, new Call(Operator.EQUAL, arguments), NULL, arguments.get(0));
        }
        String described =
                "The function %s with %s arguments".formatted(spelling, arguments.size());
        Operator operator =
                Operator.ofFunction(name)
                        .filter(known -> known.isDeterministic() || arguments.isEmpty())
                        .orElseThrow(() -> unsupported(described));
        return new Call(operator, arguments);
    }

    private static @Nullable DataType primitive(String name) {
        return switch (name) {
            case "BOOLEAN" -> PrimitiveType.BOOLEAN;
            case "TINYINT", "BYTE" -> PrimitiveType.BYTE;
            case "SMALLINT", "SHORT" -> PrimitiveType.SHORT;
            case "INT", "INTEGER" -> PrimitiveType.INTEGER;
            case "BIGINT", "LONG" -> PrimitiveType.LONG;
            case "FLOAT", "REAL" -> PrimitiveType.FLOAT;
            case "DOUBLE" -> PrimitiveType.DOUBLE;
            case "STRING" -> PrimitiveType.STRING;
            case "BINARY" -> PrimitiveType.BINARY;
            case "DATE" -> PrimitiveType.DATE;
            case "TIMESTAMP", "TIMESTAMP_LTZ" -> PrimitiveType.TIMESTAMP;
            case "TIMESTAMP_NTZ" -> PrimitiveType.TIMESTAMP_NTZ;
            default -> null;
        };
    }

    private Expression closed(Expression inner) {
        tokens.expect(")");
        return inner;
    }

    private static IllegalArgumentException unsupported(String what) {
        return new IllegalArgumentException(what + " is not supported.");
    }
}
