package io.deltaj.flink.table.filter;

import io.deltaj.log.expr.Call;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.expr.Operator;

import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Optional;

/**
 * Compares a column with a constant the way Flink's generated code does.
 *
 * @param type what the column is declared as in Flink
 */
record ColumnComparison(Expression column, LogicalType type, Operator operator) {
    private static final int STORED_TIME_DIGITS = 6;

    /** Up to this many digits, all conversions from decimal to double give the same result. */
    private static final int DOUBLE_DIGITS = 15;

    private static final List<LogicalTypeRoot> INTEGERS =
            List.of(
                    LogicalTypeRoot.TINYINT,
                    LogicalTypeRoot.SMALLINT,
                    LogicalTypeRoot.INTEGER,
                    LogicalTypeRoot.BIGINT);
    private static final int[] INTEGER_DIGITS = {3, 5, 10, 19};

    static Operator mirror(Operator operator) {
        return switch (operator) {
            case LESS -> Operator.GREATER;
            case LESS_OR_EQUAL -> Operator.GREATER_OR_EQUAL;
            case GREATER -> Operator.LESS;
            case GREATER_OR_EQUAL -> Operator.LESS_OR_EQUAL;
            default -> operator;
        };
    }

    /** Tells whether a cast keeps every value, and with it the result of every comparison. */
    static boolean isLosslessCast(LogicalType from, LogicalType to) {
        int rank = INTEGERS.indexOf(from.getTypeRoot());
        if (rank >= 0 && to.is(LogicalTypeRoot.DECIMAL)) {
            return integerDigits(to) >= INTEGER_DIGITS[rank];
        }
        if (rank >= 0) {
            return INTEGERS.indexOf(to.getTypeRoot()) >= rank;
        }
        if (!from.is(to.getTypeRoot())) {
            return false;
        }
        return switch (from.getTypeRoot()) {
            case DECIMAL ->
                    integerDigits(to) >= integerDigits(from)
                            && LogicalTypeChecks.getScale(to) >= LogicalTypeChecks.getScale(from);
            case VARCHAR -> LogicalTypeChecks.getLength(to) >= LogicalTypeChecks.getLength(from);
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                    LogicalTypeChecks.getPrecision(to) >= LogicalTypeChecks.getPrecision(from);
            default -> from.copy(true).equals(to.copy(true));
        };
    }

    Optional<Expression> with(ValueLiteralExpression constant) {
        Optional<Object> value = constant.getValueAs(Object.class);
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> value.filter(Boolean.class::isInstance).map(this::comparedWith);
            case DATE -> value.filter(LocalDate.class::isInstance).map(this::comparedWith);
            case CHAR, VARCHAR ->
                    constant.getValueAs(String.class)
                            .filter(this::ordersTheSameInBothEncodings)
                            .map(this::comparedWith);
            case BINARY, VARBINARY ->
                    value.filter(bytes -> bytes instanceof byte[] && operator == Operator.EQUAL)
                            .map(this::comparedWith);
            case TINYINT, SMALLINT, INTEGER, BIGINT, DECIMAL ->
                    constant.getOutputDataType()
                                    .getLogicalType()
                                    .is(LogicalTypeFamily.EXACT_NUMERIC)
                            ? value.filter(Number.class::isInstance).map(this::comparedWith)
                            : Optional.empty();
            case FLOAT, DOUBLE ->
                    value.filter(Number.class::isInstance).flatMap(n -> floating((Number) n));
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                    value.filter(LocalDateTime.class::isInstance).map(t -> time((Temporal) t));
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                    value.filter(Instant.class::isInstance).map(t -> time((Temporal) t));
            default -> Optional.empty();
        };
    }

    private Expression comparedWith(Object value) {
        return new Call(operator, column, Expressions.literal(value));
    }

    /**
     * Flink compares strings as UTF-8 or as UTF-16, depending on their representation in memory.
     * Both orders agree if all characters of the constant are below the surrogates.
     */
    private boolean ordersTheSameInBothEncodings(String constant) {
        return operator == Operator.EQUAL
                || constant.chars().allMatch(letter -> letter < Character.MIN_SURROGATE);
    }

    /**
     * Flink compares with a decimal by {@code Double.compare}, which is Spark's order except that
     * -0.0 is less than 0.0. With other numbers it uses Java's operators, for which NaN is never
     * greater.
     */
    private Optional<Expression> floating(Number constant) {
        if (constant instanceof BigDecimal decimal) {
            boolean dependsOnSignOfZero =
                    decimal.signum() == 0
                            && operator != Operator.GREATER
                            && operator != Operator.LESS_OR_EQUAL;
            return decimal.precision() > DOUBLE_DIGITS || dependsOnSignOfZero
                    ? Optional.empty()
                    : Optional.of(comparedWith(decimal.doubleValue()));
        }
        boolean inFloat = type.is(LogicalTypeRoot.FLOAT) && !(constant instanceof Double);
        double value = inFloat ? constant.floatValue() : constant.doubleValue();
        // An IN list arrives as equalities, but runs as a hash set in which -0.0 is not 0.0.
        if (Double.isNaN(value) || (value == 0 && operator == Operator.EQUAL)) {
            return Optional.empty();
        }
        return Optional.of(
                operator == Operator.GREATER || operator == Operator.GREATER_OR_EQUAL
                        ? Expressions.and(
                                comparedWith(value),
                                Expressions.not(new Call(Operator.IS_NAN, column)))
                        : comparedWith(value));
    }

    /**
     * A column that is declared with fewer digits is read truncated, so one value stands for a
     * range of stored values.
     */
    private Expression time(Temporal constant) {
        int digits = Math.min(LogicalTypeChecks.getPrecision(type), STORED_TIME_DIGITS);
        long unit = (long) Math.pow(10, 9 - digits);
        long excess = constant.get(ChronoField.NANO_OF_SECOND) % unit;
        if (digits == STORED_TIME_DIGITS && excess == 0) {
            return comparedWith(constant);
        }
        Expression after = Expressions.literal(constant.plus(unit - excess, ChronoUnit.NANOS));
        Expression first = excess == 0 ? Expressions.literal(constant) : after;
        return switch (operator) {
            case LESS -> Expressions.lessThan(column, first);
            case LESS_OR_EQUAL -> Expressions.lessThan(column, after);
            case GREATER -> Expressions.greaterThanOrEqual(column, after);
            case GREATER_OR_EQUAL -> Expressions.greaterThanOrEqual(column, first);
            default ->
                    Expressions.and(
                            Expressions.greaterThanOrEqual(column, first),
                            Expressions.lessThan(column, after));
        };
    }

    private static int integerDigits(LogicalType decimal) {
        return LogicalTypeChecks.getPrecision(decimal) - LogicalTypeChecks.getScale(decimal);
    }
}
