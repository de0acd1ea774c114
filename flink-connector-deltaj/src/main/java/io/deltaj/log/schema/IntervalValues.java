package io.deltaj.log.schema;

import io.deltaj.common.Internal;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Period;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Converts intervals to and from numbers (in data files) and SQL literals (in partition values).
 */
@Internal
public final class IntervalValues {
    private static final Pattern LITERAL =
            Pattern.compile(
                    "interval ([+-]?)'([+-]?)(\\d{1,19}(?:[- :]\\d\\d?){0,3}(?:\\.\\d{1,6})?)' ((\\w+)(?: to (\\w+))?)");

    /** The length of each of {@link IntervalType#units}, in months or microseconds. */
    private static final long[] MONTHS = {12, 1};

    private static final long[] MICROS = {86_400_000_000L, 3_600_000_000L, 60_000_000, 1_000_000};

    private IntervalValues() {}

    /** Returns the interval of this many months or microseconds. */
    public static Object fromStored(IntervalType type, long count) {
        return type == IntervalType.YEAR_MONTH
                ? Period.ofMonths(Math.toIntExact(count)).normalized()
                : Duration.of(count, ChronoUnit.MICROS);
    }

    /** Returns the months or microseconds of an interval, or throws {@link ArithmeticException}. */
    public static long toStored(Object interval) {
        return interval instanceof Duration time
                ? time.dividedBy(ChronoUnit.MICROS.getDuration())
                : Math.toIntExact(((Period) interval).toTotalMonths());
    }

    /**
     * Reads a literal such as {@code INTERVAL '7 12:34' DAY TO MINUTE}.
     *
     * @throws IllegalArgumentException if the text is not a value of the type
     */
    public static Object parse(String text, IntervalType type) {
        Matcher literal = LITERAL.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!literal.matches()
                || IntervalType.named("interval " + literal.group(4)).orElse(null) != type) {
            throw invalid(text, type.toString());
        }
        int first = type.units().indexOf(literal.group(5));
        int last = literal.group(6) == null ? first : type.units().indexOf(literal.group(6));
        long[] sizes = type == IntervalType.YEAR_MONTH ? MONTHS : MICROS;
        String[] parts = literal.group(3).split("[- :]", -1);
        if (parts.length != last - first + 1) {
            throw invalid(text, type.toString());
        }
        BigDecimal count = BigDecimal.ZERO;
        for (int i = 0; i < parts.length; i++) {
            count =
                    count.add(
                            new BigDecimal(parts[i])
                                    .multiply(BigDecimal.valueOf(sizes[first + i])));
        }
        boolean negative = literal.group(1).equals("-") != literal.group(2).equals("-");
        try {
            return fromStored(type, (negative ? count.negate() : count).longValueExact());
        } catch (ArithmeticException e) {
            throw invalid(text, type.toString());
        }
    }

    private static IllegalArgumentException invalid(String text, String type) {
        return new IllegalArgumentException(
                "The value '%s' is not a valid %s.".formatted(text, type));
    }

    /** Returns the literal of an interval in all its units, as Spark spells it. */
    public static String format(Object interval) {
        IntervalType type =
                interval instanceof Duration ? IntervalType.DAY_TIME : IntervalType.YEAR_MONTH;
        return format(interval, type, type.toString());
    }

    /**
     * Returns the literal in the units that an interval column declares. Spark cannot read a
     * partition value in other units.
     *
     * @throws IllegalArgumentException if the column's smallest unit cannot express the value
     */
    public static String format(Object interval, StructField column) {
        IntervalType type = (IntervalType) column.type();
        return format(
                interval,
                type,
                UserDefinedTypes.annotations(column).get("") instanceof String narrow
                        ? narrow
                        : type.toString());
    }

    private static String format(Object interval, IntervalType type, String typeName) {
        String range = typeName.substring(IntervalType.PREFIX.length());
        String[] ends = range.split(" to ", 2);
        int first = type.units().indexOf(ends[0]);
        int last = type.units().indexOf(ends[ends.length - 1]);
        long[] sizes = type == IntervalType.YEAR_MONTH ? MONTHS : MICROS;
        long rest = toStored(interval);
        StringBuilder text = new StringBuilder(rest < 0 ? "-" : "");
        for (int unit = first; unit <= last; unit++) {
            long count = Math.abs(rest / sizes[unit]);
            rest %= sizes[unit];
            if (unit > first) {
                text.append(type == IntervalType.YEAR_MONTH ? '-' : unit == 1 ? ' ' : ':');
            }
            text.append(type == IntervalType.DAY_TIME && unit > 0 && count < 10 ? "0" : "")
                    .append(count);
        }
        if (rest != 0 && last < sizes.length - 1) {
            throw invalid(format(interval), typeName);
        }
        String fraction =
                BigDecimal.valueOf(Math.abs(rest), 6)
                        .stripTrailingZeros()
                        .toPlainString()
                        .substring(1);
        return "INTERVAL '" + text + fraction + "' " + range.toUpperCase(Locale.ROOT);
    }
}
