package io.deltaj.log.expr;

import io.deltaj.common.Internal;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/** Every operator and function that can be evaluated, with its spellings in Spark SQL. */
@Internal
public enum Operator {
    AND(1, Operator.MANY, "AND"),
    OR(1, Operator.MANY, "OR"),
    NOT(1, 1, "NOT"),
    EQUAL(2, 2, "="),
    NULL_SAFE_EQUAL(2, 2, "<=>"),
    LESS(2, 2, "<"),
    LESS_OR_EQUAL(2, 2, "<="),
    GREATER(2, 2, ">"),
    GREATER_OR_EQUAL(2, 2, ">="),
    IS_NULL(1, 1, "isnull"),
    IS_NAN(1, 1, "isnan"),
    /** The value, then the candidates. */
    IN(2, Operator.MANY, "IN"),
    /** Pairs of condition and result, then the ELSE result. */
    CASE(3, Operator.MANY, "CASE"),
    COALESCE(1, Operator.MANY, "coalesce", "nvl", "ifnull"),
    GREATEST(2, Operator.MANY, "greatest"),
    LEAST(2, Operator.MANY, "least"),
    SIZE(1, 1, "size", "cardinality", "array_size"),

    ADD(2, 2, "+"),
    SUBTRACT(2, 2, "-"),
    MULTIPLY(2, 2, "*"),
    DIVIDE(2, 2, "/"),
    INTEGER_DIVIDE(2, 2, "DIV"),
    REMAINDER(2, 2, "%", "mod"),
    PMOD(2, 2, "pmod"),
    NEGATE(1, 1, "negative"),
    ABS(1, 1, "abs"),
    FLOOR(1, 1, "floor"),
    CEIL(1, 1, "ceil", "ceiling"),
    ROUND(1, 2, "round"),

    LENGTH(1, 1, "length", "len", "char_length", "character_length"),
    UPPER(1, 1, "upper", "ucase"),
    LOWER(1, 1, "lower", "lcase"),
    TRIM(1, 2, "btrim"),
    LTRIM(1, 1, "ltrim"),
    RTRIM(1, 1, "rtrim"),
    SUBSTRING(2, 3, "substring", "substr"),
    LEFT(2, 2, "left"),
    RIGHT(2, 2, "right"),
    CONCAT(1, Operator.MANY, "concat"),
    CONCAT_WS(1, Operator.MANY, "concat_ws"),
    REPLACE(2, 3, "replace"),
    LPAD(2, 3, "lpad"),
    RPAD(2, 3, "rpad"),
    INSTR(2, 2, "instr"),
    STARTS_WITH(2, 2, "startswith"),
    ENDS_WITH(2, 2, "endswith"),
    CONTAINS(2, 2, "contains"),
    /** The text, the pattern, and the escape character if it is not the backslash. */
    LIKE(2, 3, "LIKE"),
    RLIKE(2, 2, "regexp_like", "rlike", "regexp"),

    YEAR(1, 1, "year"),
    QUARTER(1, 1, "quarter"),
    MONTH(1, 1, "month"),
    WEEK_OF_YEAR(1, 1, "weekofyear"),
    DAY(1, 1, "day", "dayofmonth"),
    DAY_OF_WEEK(1, 1, "dayofweek"),
    WEEKDAY(1, 1, "weekday"),
    DAY_OF_YEAR(1, 1, "dayofyear"),
    HOUR(1, 1, "hour"),
    MINUTE(1, 1, "minute"),
    SECOND(1, 1, "second"),
    DATE_ADD(2, 2, "date_add"),
    DATE_SUB(2, 2, "date_sub"),
    DATE_DIFF(2, 2, "datediff", "date_diff"),
    ADD_MONTHS(2, 2, "add_months"),
    LAST_DAY(1, 1, "last_day"),
    MAKE_DATE(3, 3, "make_date"),
    TRUNC(2, 2, "trunc"),
    DATE_TRUNC(2, 2, "date_trunc"),
    DATE_FORMAT(2, 2, "date_format"),
    UNIX_TIMESTAMP(1, 1, "unix_timestamp", "to_unix_timestamp"),
    /**
     * The optional argument here and in CURRENT_TIMESTAMP is the marker of {@link
     * Call#withoutParentheses}.
     */
    CURRENT_DATE(0, 1, "current_date", "curdate"),
    CURRENT_TIMESTAMP(0, 1, "current_timestamp", "now");

    private static final int MANY = Integer.MAX_VALUE;

    private final int minArguments;
    private final int maxArguments;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable
    private final List<String> names;

    Operator(int minArguments, int maxArguments, String... names) {
        this.minArguments = minArguments;
        this.maxArguments = maxArguments;
        this.names = List.of(names);
    }

    /** Finds the operator that a function's name stands for, in any letter case. */
    static Optional<Operator> ofFunction(String name) {
        String wanted = name.toLowerCase(Locale.ROOT);
        return Arrays.stream(values()).filter(each -> each.names.contains(wanted)).findFirst();
    }

    /** Returns the symbol, keyword or function name that is printed. */
    public String sql() {
        return names.get(0);
    }

    /** Returns whether equal arguments give equal results, at any time. */
    boolean isDeterministic() {
        return this != CURRENT_DATE && this != CURRENT_TIMESTAMP;
    }

    /**
     * Returns the function that binds this operator. It relies on the order in which the constants
     * are declared.
     */
    Function<Arguments, Evaluator> family() {
        if (compareTo(ADD) < 0) {
            return LogicalOperators::bind;
        }
        if (compareTo(LENGTH) < 0) {
            return Arithmetic::bind;
        }
        return compareTo(YEAR) < 0 ? TextFunctions::bind : TimeFunctions::bind;
    }

    void checkArity(int count) {
        if (count < minArguments || count > maxArguments || (this == CASE && count % 2 == 0)) {
            throw new IllegalArgumentException(
                    "%s with %s arguments is not supported.".formatted(sql(), count));
        }
    }
}
