package io.deltaj.log.expr;

import static io.deltaj.log.schema.PrimitiveType.BYTE;
import static io.deltaj.log.schema.PrimitiveType.DATE;
import static io.deltaj.log.schema.PrimitiveType.DOUBLE;
import static io.deltaj.log.schema.PrimitiveType.FLOAT;
import static io.deltaj.log.schema.PrimitiveType.INTEGER;
import static io.deltaj.log.schema.PrimitiveType.LONG;
import static io.deltaj.log.schema.PrimitiveType.SHORT;
import static io.deltaj.log.schema.PrimitiveType.STRING;
import static io.deltaj.log.schema.PrimitiveType.TIMESTAMP;
import static io.deltaj.log.schema.PrimitiveType.TIMESTAMP_NTZ;
import static io.deltaj.log.schema.PrimitiveType.VARIANT;
import static io.deltaj.log.schema.PrimitiveType.VOID;

import io.deltaj.common.Internal;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.PrimitiveType;

import java.util.List;

/** Classifies types, and finds the common type of two types as Spark's ANSI mode does. */
@Internal
public final class TypeRules {
    // Both lists go from narrowest to widest.
    private static final List<DataType> INTEGRAL = List.of(BYTE, SHORT, INTEGER, LONG);
    private static final List<DataType> TEMPORAL = List.of(DATE, TIMESTAMP_NTZ, TIMESTAMP);
    private static final int[] INTEGRAL_DIGITS = {3, 5, 10, 20};

    private TypeRules() {}

    /** Returns whether the type is a scalar whose values can be compared. */
    public static boolean isAtomic(DataType type) {
        return type instanceof DecimalType
                || (type instanceof PrimitiveType && type != VARIANT && type != VOID);
    }

    static boolean isIntegral(DataType type) {
        return INTEGRAL.contains(type);
    }

    public static boolean isFloating(DataType type) {
        return type == FLOAT || type == DOUBLE;
    }

    public static boolean isNumeric(DataType type) {
        return isIntegral(type) || isFloating(type) || type instanceof DecimalType;
    }

    public static boolean isTemporal(DataType type) {
        return TEMPORAL.contains(type);
    }

    static DataType common(DataType left, DataType right) {
        if (left.equals(right) || right == VOID) {
            return left;
        }
        if (left == VOID) {
            return right;
        }
        if (isNumeric(left) && isNumeric(right)) {
            return commonNumber(left, right);
        }
        if (isTemporal(left) && isTemporal(right)) {
            return later(TEMPORAL, left, right);
        }
        DataType other = left == STRING ? right : left;
        if ((left == STRING || right == STRING) && isAtomic(other)) {
            return isIntegral(other) ? LONG : isNumeric(other) ? DOUBLE : other;
        }
        throw new IllegalArgumentException(
                "The types %s and %s do not go together.".formatted(left, right));
    }

    /** Returns the decimal type that holds every value of an integral or decimal type. */
    static DecimalType asDecimal(DataType type) {
        return type instanceof DecimalType decimal
                ? decimal
                : new DecimalType(INTEGRAL_DIGITS[INTEGRAL.indexOf(type)], 0);
    }

    /**
     * Returns a decimal type. If it needs more than 38 digits, the scale is reduced, but not below
     * {@code minScale}.
     */
    static DecimalType decimal(int integerDigits, int scale, int minScale) {
        int max = DecimalType.MAX_PRECISION;
        return integerDigits + scale <= max
                ? new DecimalType(Math.max(integerDigits + scale, 1), scale)
                : new DecimalType(max, Math.max(max - integerDigits, Math.min(scale, minScale)));
    }

    static int integerDigits(DecimalType type) {
        return type.precision() - type.scale();
    }

    private static DataType commonNumber(DataType left, DataType right) {
        if (isFloating(left) || isFloating(right)) {
            return DOUBLE;
        }
        if (isIntegral(left) && isIntegral(right)) {
            return later(INTEGRAL, left, right);
        }
        DecimalType a = asDecimal(left);
        DecimalType b = asDecimal(right);
        return decimal(
                Math.max(integerDigits(a), integerDigits(b)), Math.max(a.scale(), b.scale()), 0);
    }

    private static DataType later(List<DataType> order, DataType left, DataType right) {
        return order.indexOf(left) > order.indexOf(right) ? left : right;
    }
}
