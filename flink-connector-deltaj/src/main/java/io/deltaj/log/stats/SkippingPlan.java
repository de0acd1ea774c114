package io.deltaj.log.stats;

import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Call;
import io.deltaj.log.expr.Column;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.expr.LikePattern;
import io.deltaj.log.expr.Literal;
import io.deltaj.log.expr.Operator;
import io.deltaj.log.expr.TypeRules;
import io.deltaj.log.expr.Values;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.TableColumns;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Translates a condition on rows into a test on the statistics of a file or row group. The test is
 * false only if no row matches. Each subexpression is tested for "may be true" or, under a NOT, for
 * "may be false". Null is neither, which keeps negation correct.
 */
final class SkippingPlan {

    private final TableColumns table;
    private final StructType schema;
    private final List<StatsColumn> columns = new ArrayList<>();
    private final Predicate<Group> test;

    /** A file or a row group. */
    interface Group {
        /** Returns -1 if unknown. */
        long rowCount();

        /**
         * Returns the statistics of the column at this position in {@link #columns}. The bounds
         * exclude NaN.
         */
        ColumnStats column(int index);

        /** Returns whether a condition on partition columns alone may have the given result. */
        boolean partitionMayEvaluateTo(Evaluator condition, boolean result);
    }

    SkippingPlan(Metadata metadata, Expression condition) {
        this.table = metadata.columns();
        this.schema = metadata.schema();
        this.test = plan(condition, true, Set.of());
    }

    List<StatsColumn> columns() {
        return columns;
    }

    boolean mayMatch(Group group) {
        return test.test(group);
    }

    boolean readsOnlyPartitions(Expression expression) {
        return Expressions.columns(expression).stream().allMatch(this::isPartition);
    }

    /**
     * Returns a test of whether the expression may evaluate to {@code wanted} for some row.
     *
     * @param notNaN the columns whose NaN values can be ignored, because an enclosing AND rejects
     *     them
     */
    private Predicate<Group> plan(Expression expression, boolean wanted, Set<Column> notNaN) {
        if (readsOnlyPartitions(expression)) {
            Evaluator condition = Evaluator.bind(expression, schema);
            return group -> group.partitionMayEvaluateTo(condition, wanted);
        }
        if (!(expression instanceof Call call)) {
            return expression instanceof Column
                    ? plan(Expressions.equal(expression, Expressions.alwaysTrue()), wanted, notNaN)
                    : always(true);
        }
        return switch (call.operator()) {
            case NOT -> plan(call.argument(0), !wanted, notNaN);
            case AND, OR -> junction(call, wanted, notNaN);
            case IS_NULL -> nullCheck(call.argument(0), wanted);
            case NULL_SAFE_EQUAL -> nullSafeEqual(call, wanted, notNaN);
            case EQUAL, IN, LESS, LESS_OR_EQUAL, GREATER, GREATER_OR_EQUAL ->
                    comparison(call, wanted, notNaN);
            case STARTS_WITH, LIKE -> wanted ? prefix(call) : always(true);
            default -> always(true);
        };
    }

    private Predicate<Group> junction(Call call, boolean wanted, Set<Column> outer) {
        boolean all = (call.operator() == Operator.AND) == wanted;
        Set<Column> notNaN = new HashSet<>(outer);
        if (all && wanted) {
            call.arguments().forEach(part -> rulesOutNaN(part).ifPresent(notNaN::add));
        }
        // Test partition values first, which may avoid parsing the statistics.
        List<Predicate<Group>> parts =
                call.arguments().stream()
                        .sorted(Comparator.comparing(part -> !readsOnlyPartitions(part)))
                        .map(part -> plan(part, wanted, notNaN))
                        .toList();
        return group -> {
            for (Predicate<Group> part : parts) {
                if (part.test(group) != all) {
                    return !all;
                }
            }
            return all;
        };
    }

    private Optional<Column> rulesOutNaN(Expression condition) {
        if (!(condition instanceof Call call)) {
            return Optional.empty();
        }
        if (call.operator() == Operator.LESS || call.operator() == Operator.LESS_OR_EQUAL) {
            return RangeCheck.of(call, 0, schema).filter(r -> !r.hasNaN()).map(RangeCheck::column);
        }
        return call.operator() == Operator.NOT
                        && call.argument(0) instanceof Call inner
                        && inner.operator() == Operator.IS_NAN
                        && inner.argument(0) instanceof Column column
                ? Optional.of(column)
                : Optional.empty();
    }

    /**
     * Uses a null count only if it means "none" or "all", because other counts are stale once a
     * file has a deletion vector.
     */
    private Predicate<Group> nullCheck(Expression operand, boolean wanted) {
        if (!(operand instanceof Column column)
                || isPartition(column)
                || !TypeRules.isAtomic(Evaluator.bind(column, schema).type())) {
            return always(true);
        }
        int index = indexOf(column);
        return wanted
                ? group -> group.column(index).nullCount() != 0
                : group -> mayHaveValue(group, group.column(index));
    }

    private Predicate<Group> nullSafeEqual(Call call, boolean wanted, Set<Column> notNaN) {
        if (!(call.argument(1) instanceof Literal literal)) {
            return always(true);
        }
        if (literal.value() == null) {
            return nullCheck(call.argument(0), wanted);
        }
        Predicate<Group> equal =
                comparison(new Call(Operator.EQUAL, call.arguments()), wanted, notNaN);
        return wanted ? equal : equal.or(nullCheck(call.argument(0), true));
    }

    private Predicate<Group> comparison(Call call, boolean wanted, Set<Column> notNaN) {
        Operator operator = call.operator();
        int side = operator != Operator.IN && readsOnlyPartitions(call.argument(0)) ? 1 : 0;
        RangeCheck range = RangeCheck.of(call, side, schema).orElse(null);
        if (range == null || range.hasNaN() || isPartition(range.column())) {
            return always(true);
        }
        if (range.constants().isEmpty() || (range.hasNull() && !wanted)) {
            return always(false);
        }
        // Most writers leave NaN out of the bounds, and NaN sorts above every constant.
        boolean nanMatches =
                TypeRules.isFloating(Evaluator.bind(range.column(), schema).type())
                        && !notNaN.contains(range.column());
        boolean less = operator == Operator.LESS || operator == Operator.LESS_OR_EQUAL;
        boolean orEqual = (operator == Operator.LESS || operator == Operator.GREATER) != wanted;
        Predicate<ColumnStats> bounds;
        if (operator == Operator.EQUAL || operator == Operator.IN) {
            bounds =
                    wanted
                            ? range::mayBeAmong
                            : s -> (nanMatches && s.mayHaveNaN()) || range.mayBeOutside(s);
        } else if ((less == (side == 0)) == wanted) {
            bounds = stats -> range.mayBeBelow(stats, orEqual);
        } else {
            bounds =
                    stats -> (nanMatches && stats.mayHaveNaN()) || range.mayBeAbove(stats, orEqual);
        }
        int index = indexOf(range.column());
        return group -> {
            ColumnStats stats = group.column(index);
            return mayHaveValue(group, stats) && bounds.test(stats);
        };
    }

    private Predicate<Group> prefix(Call call) {
        Expression text = call.argument(0);
        if (Evaluator.bind(text, schema).type() != PrimitiveType.STRING
                || call.arguments().size() > 2
                || !(call.argument(1) instanceof Literal literal)
                || !(literal.value() instanceof String pattern)) {
            return always(true);
        }
        String prefix =
                call.operator() == Operator.LIKE
                        ? new LikePattern(pattern, "\\").prefix()
                        : pattern;
        String end = Values.abovePrefix(prefix);
        Expression from = Expressions.greaterThanOrEqual(text, Expressions.literal(prefix));
        return plan(
                end == null
                        ? from
                        : Expressions.and(
                                from, Expressions.lessThan(text, Expressions.literal(end))),
                true,
                Set.of());
    }

    private static Predicate<Group> always(boolean answer) {
        return group -> answer;
    }

    private static boolean mayHaveValue(Group group, ColumnStats stats) {
        return stats.nullCount() < 0 || stats.nullCount() != group.rowCount();
    }

    private boolean isPartition(Column column) {
        return table.isPartition(column.path().get(0));
    }

    private int indexOf(Column column) {
        StatsColumn resolved =
                new StatsColumn(
                        table.physicalPath(column.path()),
                        schema.find(column.path()).orElseThrow());
        if (!columns.contains(resolved)) {
            columns.add(resolved);
        }
        return columns.indexOf(resolved);
    }
}
