package io.deltaj.log.expr;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Creates {@link Expression}s, from Spark SQL text or with factory methods. Columns and types are
 * checked when an expression is applied to a table.
 */
@Supported
public final class Expressions {
    private Expressions() {}

    /**
     * Parses Spark SQL text such as {@code city = 'Oslo' AND day >= DATE '2025-01-01'}.
     *
     * @throws IllegalArgumentException if the text is malformed or uses something unsupported
     */
    public static Expression parse(String sparkSql) {
        return parse(sparkSql, StructType.of());
    }

    /**
     * Parses text for a table. A column named {@code current_date} or {@code current_timestamp}
     * hides the function of that name.
     */
    @Internal
    public static Expression parse(String sparkSql, StructType schema) {
        return SqlParser.parse(sparkSql, schema);
    }

    /**
     * Refers to a column, or to a nested field if further names are given. A dot does not separate
     * names.
     */
    public static Expression column(String name, String... nestedNames) {
        List<String> path = new ArrayList<>(List.of(name));
        path.addAll(Arrays.asList(nestedNames));
        return new Column(path);
    }

    /**
     * Creates a constant from null, a boxed primitive, or a String, byte[], BigDecimal, LocalDate,
     * Instant or LocalDateTime. Times may have at most microsecond precision.
     */
    public static Expression literal(@Nullable Object value) {
        return Literal.of(value);
    }

    public static Expression alwaysTrue() {
        return new Literal(true, PrimitiveType.BOOLEAN);
    }

    public static Expression equal(Expression left, Expression right) {
        return new Call(Operator.EQUAL, left, right);
    }

    /** Like {@link #equal}, but null equals null and the result is never null. */
    public static Expression nullSafeEqual(Expression left, Expression right) {
        return new Call(Operator.NULL_SAFE_EQUAL, left, right);
    }

    public static Expression notEqual(Expression left, Expression right) {
        return not(equal(left, right));
    }

    public static Expression lessThan(Expression left, Expression right) {
        return new Call(Operator.LESS, left, right);
    }

    public static Expression lessThanOrEqual(Expression left, Expression right) {
        return new Call(Operator.LESS_OR_EQUAL, left, right);
    }

    public static Expression greaterThan(Expression left, Expression right) {
        return new Call(Operator.GREATER, left, right);
    }

    public static Expression greaterThanOrEqual(Expression left, Expression right) {
        return new Call(Operator.GREATER_OR_EQUAL, left, right);
    }

    /** Both ends are included. */
    public static Expression between(Expression value, Expression low, Expression high) {
        return and(greaterThanOrEqual(value, low), lessThanOrEqual(value, high));
    }

    /** Returns the constant false for an empty collection. */
    public static Expression in(Expression value, Collection<? extends Expression> candidates) {
        if (candidates.isEmpty()) {
            return literal(false);
        }
        List<Expression> arguments = new ArrayList<>(List.of(value));
        arguments.addAll(candidates);
        return new Call(Operator.IN, arguments);
    }

    public static Expression in(Expression value, Expression... candidates) {
        return in(value, List.of(candidates));
    }

    public static Expression startsWith(Expression text, String prefix) {
        return new Call(Operator.STARTS_WITH, text, literal(prefix));
    }

    public static Expression isNull(Expression value) {
        return new Call(Operator.IS_NULL, value);
    }

    public static Expression isNotNull(Expression value) {
        return not(isNull(value));
    }

    public static Expression not(Expression condition) {
        return new Call(Operator.NOT, condition);
    }

    public static Expression and(Expression... conditions) {
        return and(List.of(conditions));
    }

    /** Returns the constant true for an empty collection. */
    public static Expression and(Collection<? extends Expression> conditions) {
        return junction(Operator.AND, conditions);
    }

    public static Expression or(Expression... conditions) {
        return or(List.of(conditions));
    }

    /** Returns the constant false for an empty collection. */
    public static Expression or(Collection<? extends Expression> conditions) {
        return junction(Operator.OR, conditions);
    }

    /** Returns the columns that an expression reads, in the order of their first mention. */
    @Internal
    public static Set<Column> columns(Expression expression) {
        Set<Column> columns = new LinkedHashSet<>();
        if (expression instanceof Column column) {
            columns.add(column);
        } else if (expression instanceof Cast cast) {
            columns.addAll(columns(cast.input()));
        } else if (expression instanceof Call call) {
            call.arguments().forEach(argument -> columns.addAll(columns(argument)));
        }
        return columns;
    }

    /** Flattens nested ANDs or ORs, so that a long chain does not become a deep tree. */
    private static Expression junction(Operator operator, Collection<? extends Expression> parts) {
        List<Expression> flat = new ArrayList<>();
        for (Expression part : parts) {
            if (part instanceof Call call && call.operator() == operator) {
                flat.addAll(call.arguments());
            } else {
                flat.add(part);
            }
        }
        if (flat.isEmpty()) {
            return literal(operator == Operator.AND);
        }
        return flat.size() == 1 ? flat.get(0) : new Call(operator, flat);
    }
}
