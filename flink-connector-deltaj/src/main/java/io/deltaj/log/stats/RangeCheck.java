package io.deltaj.log.stats;

import io.deltaj.log.expr.Call;
import io.deltaj.log.expr.Cast;
import io.deltaj.log.expr.Column;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.TypeRules;
import io.deltaj.log.expr.Values;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.StructType;

import org.jspecify.annotations.Nullable;

import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;

/**
 * Compares a column's bounds with constants. The column may be wrapped in order-preserving casts.
 *
 * @param constants the non-null constants, cast to the type of the comparison
 */
record RangeCheck(
        Column column, Evaluator operand, NavigableSet<Object> constants, boolean hasNull) {

    /**
     * Matches a comparison or IN in which all operands but the one at {@code side} are constants.
     */
    static Optional<RangeCheck> of(Call call, int side, StructType schema) {
        List<Expression> operands = new ArrayList<>(call.arguments());
        Expression subject = operands.remove(side);
        operands.add(0, subject);
        List<Evaluator> bound = Evaluator.bindOperands(operands, schema, ZoneOffset.UTC);
        Column column = orderedColumn(subject, bound.get(0).type(), schema);
        if (column == null || !bound.stream().skip(1).allMatch(Evaluator::isConstant)) {
            return Optional.empty();
        }
        NavigableSet<Object> constants = new TreeSet<>(Values::compare);
        boolean hasNull = false;
        for (Evaluator constant : bound.subList(1, bound.size())) {
            Object value = constant.evaluate(Evaluator.NO_ROW);
            if (value == null) {
                hasNull = true;
            } else {
                constants.add(value);
            }
        }
        return Optional.of(new RangeCheck(column, bound.get(0), constants, hasNull));
    }

    /**
     * Returns whether some value may be below the constant, or equal to it if {@code orEqual} is
     * set.
     */
    boolean mayBeBelow(ColumnStats stats, boolean orEqual) {
        Object min = convert(stats.min());
        return min == null || Values.compare(min, constants.first()) < (orEqual ? 1 : 0);
    }

    boolean mayBeAbove(ColumnStats stats, boolean orEqual) {
        Object max = convert(stats.max());
        return max == null || Values.compare(max, constants.first()) > (orEqual ? -1 : 0);
    }

    boolean mayBeAmong(ColumnStats stats) {
        Object min = convert(stats.min());
        Object max = convert(stats.max());
        Object candidate = min == null ? constants.first() : constants.ceiling(min);
        return candidate != null && (max == null || Values.compare(candidate, max) <= 0);
    }

    boolean mayBeOutside(ColumnStats stats) {
        Object min = convert(stats.min());
        Object max = convert(stats.max());
        return min == null
                || max == null
                || Values.compare(min, max) != 0
                || !constants.contains(min);
    }

    /** Returns whether a constant is NaN, which sorts last. */
    boolean hasNaN() {
        return !constants.isEmpty() && Values.isNaN(constants.last());
    }

    private @Nullable Object convert(@Nullable Object bound) {
        try {
            return bound == null ? null : operand.evaluate(rowOf(bound, column.path().size()));
        } catch (IllegalArgumentException outOfRange) {
            return null;
        }
    }

    /**
     * Returns a row with this value in every field, which is enough because the operand reads only
     * one.
     */
    private static Evaluator.Row rowOf(Object value, int depth) {
        Object inner = depth == 1 ? value : rowOf(value, depth - 1);
        return field -> inner;
    }

    private static @Nullable Column orderedColumn(
            Expression expression, DataType target, StructType schema) {
        DataType type = Evaluator.bind(expression, schema).type();
        if (!type.equals(target)
                && !(TypeRules.isNumeric(type) && TypeRules.isNumeric(target))
                && !(TypeRules.isTemporal(type) && TypeRules.isTemporal(target))) {
            return null;
        }
        if (expression instanceof Cast cast) {
            return orderedColumn(cast.input(), type, schema);
        }
        return expression instanceof Column column ? column : null;
    }
}
