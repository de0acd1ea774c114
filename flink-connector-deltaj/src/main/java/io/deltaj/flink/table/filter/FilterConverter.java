package io.deltaj.flink.table.filter;

import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.AND;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.CAST;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.EQUALS;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.GREATER_THAN;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.GREATER_THAN_OR_EQUAL;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.IS_FALSE;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.IS_NOT_FALSE;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.IS_NOT_NULL;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.IS_NOT_TRUE;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.IS_NULL;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.IS_TRUE;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.LESS_THAN;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.LESS_THAN_OR_EQUAL;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.LIKE;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.NOT;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.NOT_EQUALS;
import static org.apache.flink.table.functions.BuiltInFunctionDefinitions.OR;

import io.deltaj.log.expr.Call;
import io.deltaj.log.expr.Column;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.expr.Operator;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.expressions.NestedFieldReferenceExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * Converts Flink's filters into Delta expressions, which have Spark's semantics. A filter whose
 * result could differ is not converted.
 */
@Internal
public final class FilterConverter {
    private static final Pattern PREFIX_PATTERN = Pattern.compile("[^%_\\\\]*%");
    private static final Map<FunctionDefinition, Operator> COMPARISONS =
            Map.of(
                    EQUALS, Operator.EQUAL,
                    NOT_EQUALS, Operator.EQUAL,
                    LESS_THAN, Operator.LESS,
                    LESS_THAN_OR_EQUAL, Operator.LESS_OR_EQUAL,
                    GREATER_THAN, Operator.GREATER,
                    GREATER_THAN_OR_EQUAL, Operator.GREATER_OR_EQUAL);
    private static final Map<FunctionDefinition, UnaryOperator<Expression>> TESTS =
            Map.of(
                    NOT, Expressions::not,
                    IS_TRUE, condition -> is(condition, true),
                    IS_FALSE, condition -> is(condition, false),
                    IS_NOT_TRUE, condition -> Expressions.not(is(condition, true)),
                    IS_NOT_FALSE, condition -> Expressions.not(is(condition, false)));

    private final Function<List<String>, Optional<List<String>>> tablePath;

    private FilterConverter(Function<List<String>, Optional<List<String>>> tablePath) {
        this.tablePath = tablePath;
    }

    /** Converts a filter on fields that have the names of the table's columns. */
    public static Optional<Expression> convert(ResolvedExpression filter) {
        return convert(filter, Optional::of);
    }

    /**
     * Returns a condition with the same result as the filter for every row, if there is one.
     *
     * @param tablePath maps the path of a field in the filter to its path in the table, or to
     *     nothing if the field is not a stored column
     */
    public static Optional<Expression> convert(
            ResolvedExpression filter, Function<List<String>, Optional<List<String>>> tablePath) {
        return new FilterConverter(tablePath).condition(filter);
    }

    private Optional<Expression> condition(ResolvedExpression filter) {
        if (filter instanceof ValueLiteralExpression literal) {
            return literal.getValueAs(Boolean.class).map(Expressions::literal);
        }
        if (!(filter instanceof CallExpression call)) {
            return column(filter).filter(found -> typeOf(filter).is(LogicalTypeRoot.BOOLEAN));
        }
        FunctionDefinition function = call.getFunctionDefinition();
        List<ResolvedExpression> operands = call.getResolvedChildren();
        UnaryOperator<Expression> test = TESTS.get(function);
        Operator comparison = COMPARISONS.get(function);
        if (function.equals(AND) || function.equals(OR)) {
            return junction(call);
        } else if (test != null) {
            return condition(operands.get(0)).map(test);
        } else if (comparison != null) {
            return comparison(comparison, operands.get(0), operands.get(1))
                    .map(result -> function.equals(NOT_EQUALS) ? Expressions.not(result) : result);
        } else if (function.equals(IS_NULL)) {
            return column(operands.get(0)).map(Expressions::isNull);
        } else if (function.equals(IS_NOT_NULL)) {
            return column(operands.get(0)).map(Expressions::isNotNull);
        }
        return function.equals(LIKE) && operands.size() == 2 ? prefix(operands) : Optional.empty();
    }

    /** The planner hands over a long IN list as a chain of ORs, too deep to recurse into. */
    private Optional<Expression> junction(CallExpression call) {
        FunctionDefinition function = call.getFunctionDefinition();
        List<Expression> parts = new ArrayList<>();
        Deque<ResolvedExpression> pending = new ArrayDeque<>(call.getResolvedChildren());
        while (!pending.isEmpty()) {
            ResolvedExpression next = pending.removeFirst();
            if (next instanceof CallExpression inner
                    && inner.getFunctionDefinition().equals(function)) {
                List<ResolvedExpression> children = inner.getResolvedChildren();
                for (int i = children.size() - 1; i >= 0; i--) {
                    pending.addFirst(children.get(i));
                }
            } else {
                Optional<Expression> part = condition(next);
                if (part.isEmpty()) {
                    return part;
                }
                parts.add(part.get());
            }
        }
        return Optional.of(function.equals(AND) ? Expressions.and(parts) : anyOf(parts));
    }

    /**
     * Turns equalities on one column back into an IN list, which is searched and not tested one by
     * one.
     */
    private static Expression anyOf(List<Expression> parts) {
        List<Expression> operands = new ArrayList<>();
        for (Expression part : parts) {
            if (!(part instanceof Call call)
                    || call.operator() != Operator.EQUAL
                    || (!operands.isEmpty() && !operands.get(0).equals(call.argument(0)))) {
                return Expressions.or(parts);
            }
            operands.addAll(call.arguments().subList(operands.isEmpty() ? 0 : 1, 2));
        }
        return new Call(Operator.IN, operands);
    }

    private Optional<Expression> comparison(
            Operator operator, ResolvedExpression left, ResolvedExpression right) {
        if (right instanceof ValueLiteralExpression constant) {
            return column(left)
                    .flatMap(
                            column ->
                                    new ColumnComparison(
                                                    column, typeOf(withoutWidening(left)), operator)
                                            .with(constant));
        }
        return left instanceof ValueLiteralExpression
                ? comparison(ColumnComparison.mirror(operator), right, left)
                : Optional.empty();
    }

    private Optional<Expression> prefix(List<ResolvedExpression> operands) {
        if (!(operands.get(1) instanceof ValueLiteralExpression literal)
                || !typeOf(operands.get(0)).is(LogicalTypeFamily.CHARACTER_STRING)) {
            return Optional.empty();
        }
        return literal.getValueAs(String.class)
                .filter(PREFIX_PATTERN.asMatchPredicate())
                .map(pattern -> pattern.substring(0, pattern.length() - 1))
                .flatMap(
                        start ->
                                column(operands.get(0)).map(c -> Expressions.startsWith(c, start)));
    }

    private Optional<Expression> column(ResolvedExpression expression) {
        ResolvedExpression plain = withoutWidening(expression);
        if (plain instanceof FieldReferenceExpression field) {
            return tablePath.apply(List.of(field.getName())).map(Column::new);
        }
        return plain instanceof NestedFieldReferenceExpression nested
                ? tablePath.apply(List.of(nested.getFieldNames())).map(Column::new)
                : Optional.empty();
    }

    private static ResolvedExpression withoutWidening(ResolvedExpression expression) {
        if (expression instanceof CallExpression call
                && call.getFunctionDefinition().equals(CAST)) {
            ResolvedExpression input = call.getResolvedChildren().get(0);
            if (ColumnComparison.isLosslessCast(typeOf(input), typeOf(call))) {
                return withoutWidening(input);
            }
        }
        return expression;
    }

    private static Expression is(Expression condition, boolean value) {
        return Expressions.nullSafeEqual(condition, Expressions.literal(value));
    }

    private static LogicalType typeOf(ResolvedExpression expression) {
        return expression.getOutputDataType().getLogicalType();
    }
}
