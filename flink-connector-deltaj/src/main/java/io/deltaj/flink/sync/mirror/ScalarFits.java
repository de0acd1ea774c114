package io.deltaj.flink.sync.mirror;

import static org.apache.flink.table.types.logical.LogicalTypeFamily.BINARY_STRING;
import static org.apache.flink.table.types.logical.LogicalTypeFamily.CHARACTER_STRING;
import static org.apache.flink.table.types.logical.LogicalTypeFamily.INTEGER_NUMERIC;
import static org.apache.flink.table.types.logical.LogicalTypeFamily.NUMERIC;
import static org.apache.flink.table.types.logical.LogicalTypeRoot.DATE;
import static org.apache.flink.table.types.logical.LogicalTypeRoot.DECIMAL;
import static org.apache.flink.table.types.logical.LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE;
import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getPrecision;
import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getScale;

import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import java.math.BigDecimal;

/** The conversions between types without parts. None of them rounds. */
final class ScalarFits {
    private static final long MILLIS_PER_DAY = 86_400_000;

    private ScalarFits() {}

    /** See {@link ValueFit#between}. */
    static ValueFit between(LogicalType from, LogicalType to, boolean inferred) {
        if ((from.is(CHARACTER_STRING) && to.is(CHARACTER_STRING))
                || (from.is(BINARY_STRING) && to.is(BINARY_STRING))) {
            return ValueFit.SAME;
        } else if (from.getTypeRoot() == to.getTypeRoot() && !from.is(DECIMAL)) {
            // A binary row stores a timestamp of milliseconds in another form.
            return from.is(LogicalTypeFamily.TIMESTAMP)
                            && TimestampData.isCompact(getPrecision(from))
                    ? value -> value
                    : ValueFit.SAME;
        } else if (from.is(NUMERIC) && to.is(NUMERIC)) {
            return from.copy(true).equals(to.copy(true))
                    ? ValueFit.SAME
                    : ofNumbers(from, to, inferred);
        } else if (from.is(DATE) && to.is(TIMESTAMP_WITHOUT_TIME_ZONE)) {
            return day -> TimestampData.fromEpochMillis((Integer) day * MILLIS_PER_DAY);
        } else if (inferred && from.is(INTEGER_NUMERIC) && to.is(DATE)) {
            // A number for a timestamp could be in any of three units, but a date's is in days.
            return day -> (int) within(((Number) day).longValue(), Integer.SIZE);
        }
        if (inferred
                && to.is(CHARACTER_STRING)
                && (from.is(NUMERIC) || from.is(LogicalTypeRoot.BOOLEAN))) {
            return value -> StringData.fromString(value.toString());
        }
        return inferred && from.is(CHARACTER_STRING) ? TextFits.to(to) : ValueFit.NEVER;
    }

    private static ValueFit ofNumbers(LogicalType from, LogicalType to, boolean inferred) {
        if (from.is(INTEGER_NUMERIC) && to.is(INTEGER_NUMERIC)) {
            return value -> toInteger(((Number) value).longValue(), to);
        }
        return value -> {
            if (value instanceof DecimalData decimal) {
                return toNumber(decimal.toBigDecimal(), to);
            } else if (!(value instanceof Float || value instanceof Double)) {
                return toNumber(BigDecimal.valueOf(((Number) value).longValue()), to);
            }
            double number = ((Number) value).doubleValue();
            if (to.is(LogicalTypeRoot.DOUBLE)) {
                return number;
            } else if (to.is(LogicalTypeRoot.FLOAT)
                    && (Double.compare((float) number, number) == 0)) {
                return (float) number;
            } else if (!Double.isFinite(number) || (to.is(LogicalTypeRoot.FLOAT) && !inferred)) {
                throw new Misfit();
            }
            return toNumber(new BigDecimal(value.toString()), to);
        };
    }

    /** A binary floating-point type holds a number if it prints as that number, or is equal. */
    static Object toNumber(BigDecimal value, LogicalType to) throws Misfit {
        try {
            return switch (to.getTypeRoot()) {
                case DECIMAL -> toDecimal(value, getPrecision(to), getScale(to));
                case FLOAT -> holding(value.floatValue(), value);
                case DOUBLE -> holding(value.doubleValue(), value);
                default -> toInteger(value.longValueExact(), to);
            };
        } catch (ArithmeticException inexact) {
            throw new Misfit();
        }
    }

    private static Number holding(Number near, BigDecimal value) throws Misfit {
        if (Double.isFinite(near.doubleValue())
                && (new BigDecimal(near.toString()).compareTo(value) == 0
                        || new BigDecimal(near.doubleValue()).compareTo(value) == 0)) {
            return near;
        }
        throw new Misfit();
    }

    private static DecimalData toDecimal(BigDecimal value, int precision, int scale) throws Misfit {
        DecimalData decimal = DecimalData.fromBigDecimal(value.setScale(scale), precision, scale);
        if (decimal == null) {
            throw new Misfit();
        }
        return decimal;
    }

    private static Object toInteger(long value, LogicalType to) throws Misfit {
        return switch (to.getTypeRoot()) {
            case TINYINT -> Byte.valueOf((byte) within(value, Byte.SIZE));
            case SMALLINT -> Short.valueOf((short) within(value, Short.SIZE));
            case INTEGER -> Integer.valueOf((int) within(value, Integer.SIZE));
            default -> Long.valueOf(value);
        };
    }

    private static long within(long value, int bits) throws Misfit {
        long sign = value >> (bits - 1);
        if (sign != 0 && sign != -1) {
            throw new Misfit();
        }
        return value;
    }
}
