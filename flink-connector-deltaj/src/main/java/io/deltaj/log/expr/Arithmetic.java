package io.deltaj.log.expr;

import static io.deltaj.log.expr.Arguments.strict;
import static io.deltaj.log.expr.TypeRules.integerDigits;
import static io.deltaj.log.schema.PrimitiveType.DATE;
import static io.deltaj.log.schema.PrimitiveType.DOUBLE;
import static io.deltaj.log.schema.PrimitiveType.LONG;
import static io.deltaj.log.schema.PrimitiveType.VOID;

import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.PrimitiveType;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.ZoneOffset;
import java.util.List;

/** Operators on numbers. Overflow and division by zero are errors, as in Spark's ANSI mode. */
final class Arithmetic {
    /** The minimum scale that Spark keeps when a decimal result would need more than 38 digits. */
    private static final int MIN_SCALE = 6;

    private static final int MAX_ROUNDING_DIGITS = 400;

    private Arithmetic() {}

    static Evaluator bind(Arguments arguments) {
        return switch (arguments.operator()) {
            case NEGATE, ABS -> sign(arguments);
            case FLOOR -> toWhole(arguments, RoundingMode.FLOOR);
            case CEIL -> toWhole(arguments, RoundingMode.CEILING);
            case ROUND -> round(arguments);
            default ->
                    arguments.type(0) == DATE || arguments.type(1) == DATE
                            ? shiftDate(arguments)
                            : binary(arguments);
        };
    }

    private static Evaluator shiftDate(Arguments arguments) {
        Operator operator = arguments.operator();
        int date = operator == Operator.ADD && arguments.type(1) == DATE ? 1 : 0;
        if ((operator != Operator.ADD && operator != Operator.SUBTRACT)
                || !TypeRules.isIntegral(arguments.type(1 - date))) {
            throw arguments.unsupported();
        }
        return TimeFunctions.bind(
                new Arguments(
                        operator == Operator.ADD ? Operator.DATE_ADD : Operator.DATE_SUB,
                        List.of(arguments.get(date), arguments.get(1 - date)),
                        arguments.zone()));
    }

    private static Evaluator binary(Arguments arguments) {
        Operator operator = arguments.operator();
        DataType common = TypeRules.common(arguments.type(0), arguments.type(1));
        if (common instanceof DecimalType decimal) {
            Evaluator left = decimalOperand(arguments, 0, decimal);
            Evaluator right = decimalOperand(arguments, 1, decimal);
            DecimalType type =
                    resultType(operator, (DecimalType) left.type(), (DecimalType) right.type());
            Evaluator result =
                    strict(
                            type,
                            left,
                            right,
                            (BigDecimal a, BigDecimal b) ->
                                    ValueConversions.fit(
                                            apply(operator, a, b, type.scale()), type));
            return operator == Operator.INTEGER_DIVIDE ? arguments.cast(result, LONG) : result;
        }
        if (TypeRules.isIntegral(common) && operator != Operator.DIVIDE) {
            DataType type = operator == Operator.INTEGER_DIVIDE ? LONG : common;
            return strict(
                    type,
                    arguments.as(0, common),
                    arguments.as(1, common),
                    (Number a, Number b) ->
                            as(type, apply(operator, a.longValue(), b.longValue())));
        }
        if (operator == Operator.INTEGER_DIVIDE) {
            throw arguments.unsupported();
        }
        // A float operation that is done in double and rounded back gives the same result.
        DataType type =
                common == PrimitiveType.FLOAT && operator != Operator.DIVIDE ? common : DOUBLE;
        return strict(
                type,
                arguments.as(0, DOUBLE),
                arguments.as(1, DOUBLE),
                (Double a, Double b) -> as(type, apply(operator, a, b)));
    }

    /** An integer constant gets the precision of its value, not the precision of its type. */
    private static Evaluator decimalOperand(Arguments arguments, int index, DecimalType common) {
        Evaluator operand = arguments.get(index);
        if (TypeRules.isIntegral(operand.type())
                && operand.isConstant()
                && operand.evaluate(Evaluator.NO_ROW) instanceof Number whole) {
            return arguments.cast(operand, Literal.of(ValueConversions.toDecimal(whole)).type());
        }
        return arguments.cast(
                operand, operand.type() == VOID ? common : TypeRules.asDecimal(operand.type()));
    }

    private static DecimalType resultType(Operator operator, DecimalType a, DecimalType b) {
        int left = integerDigits(a);
        int right = integerDigits(b);
        int scale = Math.max(a.scale(), b.scale());
        return switch (operator) {
            case ADD, SUBTRACT -> TypeRules.decimal(Math.max(left, right) + 1, scale, MIN_SCALE);
            case MULTIPLY -> TypeRules.decimal(left + right + 1, a.scale() + b.scale(), MIN_SCALE);
            case DIVIDE ->
                    TypeRules.decimal(
                            left + b.scale(),
                            Math.max(MIN_SCALE, a.scale() + b.precision() + 1),
                            MIN_SCALE);
            case INTEGER_DIVIDE -> TypeRules.decimal(left + b.scale(), 0, 0);
            default -> TypeRules.decimal(Math.min(left, right), scale, MIN_SCALE);
        };
    }

    private static BigDecimal apply(Operator operator, BigDecimal a, BigDecimal b, int scale) {
        return switch (operator) {
            case ADD -> a.add(b);
            case SUBTRACT -> a.subtract(b);
            case MULTIPLY -> a.multiply(b);
            case DIVIDE -> a.divide(b, scale, RoundingMode.HALF_UP);
            case INTEGER_DIVIDE -> a.divide(b, 0, RoundingMode.DOWN);
            case PMOD ->
                    a.remainder(b).signum() < 0
                            ? a.remainder(b).add(b).remainder(b)
                            : a.remainder(b);
            default -> a.remainder(b);
        };
    }

    private static long apply(Operator operator, long a, long b) {
        return switch (operator) {
            case ADD -> Math.addExact(a, b);
            case SUBTRACT -> Math.subtractExact(a, b);
            case MULTIPLY -> Math.multiplyExact(a, b);
            case INTEGER_DIVIDE -> b == -1 ? Math.negateExact(a) : a / b;
            case PMOD -> a % b < 0 ? (a % b + b) % b : a % b;
            default -> a % b;
        };
    }

    private static double apply(Operator operator, double a, double b) {
        return switch (operator) {
            case ADD -> a + b;
            case SUBTRACT -> a - b;
            case MULTIPLY -> a * b;
            case DIVIDE -> a / divisor(b);
            case PMOD -> a % divisor(b) < 0 ? (a % b + b) % b : a % b;
            default -> a % divisor(b);
        };
    }

    private static double divisor(double value) {
        if (value == 0) {
            throw new ArithmeticException("/ by zero");
        }
        return value;
    }

    private static Evaluator sign(Arguments arguments) {
        Evaluator input = number(arguments);
        DataType type = input.type();
        boolean abs = arguments.operator() == Operator.ABS;
        if (type instanceof DecimalType) {
            return strict(type, input, (BigDecimal n) -> abs ? n.abs() : n.negate());
        }
        if (TypeRules.isFloating(type)) {
            return strict(
                    type,
                    input,
                    (Number n) -> as(type, abs ? Math.abs(n.doubleValue()) : -n.doubleValue()));
        }
        return strict(
                type,
                input,
                (Number n) ->
                        as(
                                type,
                                abs
                                        ? Math.absExact(n.longValue())
                                        : Math.negateExact(n.longValue())));
    }

    private static Evaluator toWhole(Arguments arguments, RoundingMode mode) {
        Evaluator input = number(arguments);
        if (input.type() instanceof DecimalType decimal) {
            DataType type =
                    decimal.scale() == 0
                            ? decimal
                            : TypeRules.decimal(integerDigits(decimal) + 1, 0, 0);
            return strict(type, input, (BigDecimal n) -> n.setScale(0, mode));
        }
        if (TypeRules.isIntegral(input.type())) {
            return arguments.cast(input, LONG);
        }
        return strict(
                LONG,
                arguments.cast(input, DOUBLE),
                (Double n) -> (long) (mode == RoundingMode.FLOOR ? Math.floor(n) : Math.ceil(n)));
    }

    private static Evaluator round(Arguments arguments) {
        Evaluator input = number(arguments);
        int asked = arguments.size() == 1 ? 0 : (int) arguments.constant(1, PrimitiveType.INTEGER);
        int digits = Math.max(-MAX_ROUNDING_DIGITS, Math.min(asked, MAX_ROUNDING_DIGITS));
        DataType type =
                input.type() instanceof DecimalType decimal
                        ? roundedType(decimal, digits)
                        : input.type();
        return strict(
                type,
                input,
                (Number n) ->
                        Double.isFinite(n.doubleValue())
                                ? as(
                                        type,
                                        ValueConversions.toDecimal(n)
                                                .setScale(digits, RoundingMode.HALF_UP))
                                : n);
    }

    private static DecimalType roundedType(DecimalType type, int digits) {
        int scale = Math.max(0, Math.min(type.scale(), digits));
        int whole = Math.max(integerDigits(type) + 1, 1 - digits);
        return new DecimalType(Math.min(whole + scale, DecimalType.MAX_PRECISION), scale);
    }

    private static Evaluator number(Arguments arguments) {
        return TypeRules.isNumeric(arguments.type(0)) ? arguments.get(0) : arguments.as(0, DOUBLE);
    }

    private static Object as(DataType type, Number value) {
        return ValueConversions.cast(value, type, ZoneOffset.UTC);
    }
}
