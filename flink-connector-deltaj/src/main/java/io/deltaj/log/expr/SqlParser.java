package io.deltaj.log.expr;

import io.deltaj.log.expr.SqlLexer.Kind;
import io.deltaj.log.expr.SqlLexer.Token;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Supplier;

/**
 * Parses the operators of Spark SQL, by recursive descent from the lowest precedence to the
 * highest.
 *
 * <p>It is not built on a general SQL parser because a constraint that is read with another
 * precedence is enforced wrongly, and silently: JSqlParser 5.3 takes {@code a IN (1) OR b} for
 * {@code a IN ((1) OR b)}, and knows neither Spark's quotes nor its number suffixes.
 */
final class SqlParser {
    private static final int MAX_LENGTH = 1 << 20;
    private static final int MAX_DEPTH = 200;
    private static final int MAX_NODES = 200_000;

    /** Bounds the backtracking: the number of attempts times the number of tokens. */
    private static final int MAX_TOKENS_READ = 1 << 20;

    private final SqlTokens tokens;
    private final SqlOperands operands;
    private int depth;
    private int nodes;

    private SqlParser(SqlTokens tokens, StructType schema) {
        this.tokens = tokens;
        operands = new SqlOperands(tokens, schema, () -> nested(this::disjunction));
    }

    /**
     * Parses text in which, as in Spark, any keyword can be a column's name. A word such as NOT or
     * CASE is first read as a keyword, and as a name only if the text then does not parse.
     *
     * @param schema the table's columns, as far as they are known
     */
    static Expression parse(String text, StructType schema) {
        if (text.length() > MAX_LENGTH) {
            throw new IllegalArgumentException(
                    "The expression is longer than %s characters.".formatted(MAX_LENGTH));
        }
        List<Token> words = SqlLexer.split(text);
        NavigableSet<Integer> names = new TreeSet<>();
        IllegalArgumentException asKeywords = null;
        for (int read = words.size(); ; read += words.size()) {
            SqlTokens tokens = new SqlTokens(words, names);
            try {
                return new SqlParser(tokens, schema).whole();
            } catch (IllegalArgumentException e) {
                asKeywords = asKeywords == null ? e : asKeywords;
                int guess = tokens.lastGuess();
                if (guess < 0 || read > MAX_TOKENS_READ) {
                    throw asKeywords;
                }
                // Backtrack: read that word as a name, and try all later words as keywords again.
                names.tailSet(guess).clear();
                names.add(guess);
            }
        }
    }

    private Expression whole() {
        Expression expression = disjunction();
        tokens.take(Kind.END);
        measure(expression, 0);
        return expression;
    }

    private Expression disjunction() {
        return Expressions.or(list(this::conjunction, "OR"));
    }

    private Expression conjunction() {
        return Expressions.and(list(this::negation, "AND"));
    }

    private Expression negation() {
        return tokens.skipUnlessName("NOT") || tokens.skip("!")
                ? Expressions.not(nested(this::negation))
                : predicate();
    }

    private Expression predicate() {
        Expression value = comparison();
        boolean is = tokens.skip("IS");
        boolean negated = tokens.skip("NOT");
        Expression result;
        if (is) {
            result = is(value);
        } else if (tokens.skip("BETWEEN")) {
            Expression low = comparison();
            tokens.expect("AND");
            result = Expressions.between(value, low, comparison());
        } else if (tokens.skip("IN")) {
            tokens.expect("(");
            result = Expressions.in(value, list(() -> nested(this::disjunction), ","));
            tokens.expect(")");
        } else if (tokens.skip("LIKE")) {
            result = like(value, comparison());
        } else if (tokens.skip("ILIKE")) {
            result = like(new Call(Operator.LOWER, value), new Call(Operator.LOWER, comparison()));
        } else if (tokens.skip("RLIKE", "REGEXP")) {
            result = new Call(Operator.RLIKE, value, comparison());
        } else if (negated) {
            throw tokens.unexpected();
        } else {
            result = value;
        }
        return negated ? Expressions.not(result) : result;
    }

    private Expression is(Expression value) {
        if (tokens.skip("NULL", "UNKNOWN")) {
            return Expressions.isNull(value);
        }
        if (tokens.skip("DISTINCT")) {
            tokens.expect("FROM");
            return Expressions.not(Expressions.nullSafeEqual(value, comparison()));
        }
        boolean truth = tokens.skip("TRUE");
        if (!truth && !tokens.skip("FALSE")) {
            throw tokens.unexpected();
        }
        return Expressions.nullSafeEqual(value, new Literal(truth, PrimitiveType.BOOLEAN));
    }

    private Expression like(Expression text, Expression pattern) {
        return tokens.skip("ESCAPE")
                ? new Call(
                        Operator.LIKE, text, pattern, Literal.of(tokens.take(Kind.STRING).text()))
                : new Call(Operator.LIKE, text, pattern);
    }

    private Expression comparison() {
        Expression left = sum();
        while (true) {
            if (tokens.skip("=", "==")) {
                left = Expressions.equal(left, sum());
            } else if (tokens.skip("<>", "!=")) {
                left = Expressions.notEqual(left, sum());
            } else if (tokens.skip("<=>")) {
                left = Expressions.nullSafeEqual(left, sum());
            } else if (tokens.skip("<")) {
                left = Expressions.lessThan(left, sum());
            } else if (tokens.skip("<=")) {
                left = Expressions.lessThanOrEqual(left, sum());
            } else if (tokens.skip(">")) {
                left = Expressions.greaterThan(left, sum());
            } else if (tokens.skip(">=")) {
                left = Expressions.greaterThanOrEqual(left, sum());
            } else {
                return left;
            }
        }
    }

    private Expression sum() {
        Expression left = product();
        while (true) {
            if (tokens.skip("+")) {
                left = new Call(Operator.ADD, left, product());
            } else if (tokens.skip("-")) {
                left = new Call(Operator.SUBTRACT, left, product());
            } else if (tokens.skip("||")) {
                left = new Call(Operator.CONCAT, left, product());
            } else {
                return left;
            }
        }
    }

    private Expression product() {
        Expression left = signed();
        while (true) {
            if (tokens.skip("*")) {
                left = new Call(Operator.MULTIPLY, left, signed());
            } else if (tokens.skip("/")) {
                left = new Call(Operator.DIVIDE, left, signed());
            } else if (tokens.skip("%")) {
                left = new Call(Operator.REMAINDER, left, signed());
            } else if (tokens.skip("DIV")) {
                left = new Call(Operator.INTEGER_DIVIDE, left, signed());
            } else {
                return left;
            }
        }
    }

    private Expression signed() {
        if (tokens.skip("+")) {
            return nested(this::signed);
        }
        boolean minus = tokens.skip("-");
        if (minus && !tokens.at(Kind.NUMBER)) {
            return new Call(Operator.NEGATE, nested(this::signed));
        }
        // The sign is part of a number, because otherwise the lowest value of each type would
        // overflow.
        Expression value =
                minus ? SqlLexer.number("-" + tokens.take(Kind.NUMBER).text()) : operands.operand();
        while (tokens.skip("::")) {
            value = new Cast(value, operands.type());
        }
        return value;
    }

    private List<Expression> list(Supplier<Expression> item, String separator) {
        List<Expression> items = new ArrayList<>();
        do {
            items.add(item.get());
        } while (tokens.skip(separator));
        return items;
    }

    private Expression nested(Supplier<Expression> inner) {
        checkDepth(++depth);
        Expression expression = inner.get();
        depth--;
        return expression;
    }

    /**
     * Limits the depth and size of the finished tree. Operator chains get deep without parentheses,
     * and nested BETWEENs duplicate an operand at each level.
     */
    private void measure(Expression expression, int level) {
        checkDepth(level);
        if (++nodes > MAX_NODES) {
            throw new IllegalArgumentException(
                    "The expression has more than %s parts.".formatted(MAX_NODES));
        }
        if (expression instanceof Cast cast) {
            measure(cast.input(), level + 1);
        } else if (expression instanceof Call call) {
            call.arguments().forEach(argument -> measure(argument, level + 1));
        }
    }

    private static void checkDepth(int level) {
        if (level > MAX_DEPTH) {
            throw new IllegalArgumentException(
                    "The expression is nested more than %s deep.".formatted(MAX_DEPTH));
        }
    }
}
