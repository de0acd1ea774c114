package io.deltaj.log.expr;

import static io.deltaj.log.expr.Arguments.strict;
import static io.deltaj.log.schema.PrimitiveType.BINARY;
import static io.deltaj.log.schema.PrimitiveType.BOOLEAN;
import static io.deltaj.log.schema.PrimitiveType.INTEGER;
import static io.deltaj.log.schema.PrimitiveType.STRING;

import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Functions on strings. Positions and lengths count code points, from 1. */
final class TextFunctions {
    /** The maximum length to which padding or replacing may grow a string. */
    private static final int MAX_GROWN_LENGTH = 1 << 24;

    private static final Evaluator SPACE = Evaluator.constant(STRING, " ");

    private TextFunctions() {}

    static Evaluator bind(Arguments arguments) {
        return switch (arguments.operator()) {
            case LENGTH ->
                    arguments.type(0) == BINARY
                            ? strict(INTEGER, arguments.get(0), (byte[] bytes) -> bytes.length)
                            : strict(INTEGER, arguments.text(0), (String text) -> length(text));
            case UPPER -> map(arguments, text -> text.toUpperCase(Locale.ROOT));
            case LOWER -> map(arguments, text -> text.toLowerCase(Locale.ROOT));
            case LTRIM -> map(arguments, text -> trimStart(text, " "));
            case RTRIM -> map(arguments, text -> trimEnd(text, " "));
            case TRIM ->
                    strict(
                            STRING,
                            arguments.text(0),
                            arguments.size() > 1 ? arguments.text(1) : SPACE,
                            (String text, String set) -> trimEnd(trimStart(text, set), set));
            case SUBSTRING -> substring(arguments);
            case LEFT, RIGHT -> end(arguments);
            case CONCAT -> strict(STRING, texts(arguments), TextFunctions::concat);
            case CONCAT_WS -> concatWithSeparator(texts(arguments));
            case REPLACE -> strict(STRING, texts(arguments), TextFunctions::replace);
            case LPAD, RPAD -> pad(arguments);
            case INSTR ->
                    strict(INTEGER, arguments.text(0), arguments.text(1), TextFunctions::position);
            case STARTS_WITH -> test(arguments, String::startsWith);
            case ENDS_WITH -> test(arguments, String::endsWith);
            case CONTAINS -> test(arguments, String::contains);
            case LIKE -> like(arguments);
            case RLIKE -> regex(arguments);
            default -> throw arguments.unsupported();
        };
    }

    private static List<Evaluator> texts(Arguments arguments) {
        return IntStream.range(0, arguments.size()).mapToObj(arguments::text).toList();
    }

    private static Evaluator map(Arguments arguments, UnaryOperator<String> function) {
        return strict(STRING, arguments.text(0), (String text) -> function.apply(text));
    }

    private static Evaluator test(Arguments arguments, BiPredicate<String, String> holds) {
        return strict(
                BOOLEAN,
                arguments.text(0),
                arguments.text(1),
                (String a, String b) -> holds.test(a, b));
    }

    private static Evaluator like(Arguments arguments) {
        String escape = arguments.size() > 2 ? (String) arguments.constant(2, STRING) : "\\";
        if (arguments.get(1).isConstant()
                && arguments.text(1).evaluate(Evaluator.NO_ROW) instanceof String constant) {
            LikePattern pattern = new LikePattern(constant, escape);
            return strict(BOOLEAN, arguments.text(0), (String text) -> pattern.matches(text));
        }
        return test(arguments, (text, pattern) -> new LikePattern(pattern, escape).matches(text));
    }

    private static Evaluator regex(Arguments arguments) {
        BoundedRegex pattern = new BoundedRegex((String) arguments.constant(1, STRING));
        return strict(BOOLEAN, arguments.text(0), (String text) -> pattern.occursIn(text));
    }

    private static Evaluator substring(Arguments arguments) {
        Evaluator length =
                arguments.size() > 2
                        ? arguments.integer(2)
                        : Evaluator.constant(INTEGER, Integer.MAX_VALUE);
        return strict(
                STRING,
                List.of(arguments.text(0), arguments.integer(1), length),
                values -> slice((String) values[0], (int) values[1], (int) values[2]));
    }

    private static Evaluator end(Arguments arguments) {
        boolean left = arguments.operator() == Operator.LEFT;
        return strict(
                STRING,
                arguments.text(0),
                arguments.integer(1),
                (String text, Integer count) -> slice(text, left ? 1 : -count, count));
    }

    /** A negative position counts from the end, and 0 is the same as 1. */
    private static String slice(String text, int position, int count) {
        int length = length(text);
        long start = position > 0 ? position - 1 : position < 0 ? length + position : 0;
        long from = Math.max(start, 0);
        long to = Math.min(start + count, length);
        return from >= to
                ? ""
                : text.substring(
                        text.offsetByCodePoints(0, (int) from),
                        text.offsetByCodePoints(0, (int) to));
    }

    private static Evaluator pad(Arguments arguments) {
        boolean left = arguments.operator() == Operator.LPAD;
        Evaluator filler = arguments.size() > 2 ? arguments.text(2) : SPACE;
        return strict(
                STRING,
                List.of(arguments.text(0), arguments.integer(1), filler),
                values -> pad((String) values[0], (int) values[1], (String) values[2], left));
    }

    private static String pad(String text, int length, String filler, boolean left) {
        if (length <= length(text) || filler.isEmpty()) {
            return slice(text, 1, length);
        }
        if (length > MAX_GROWN_LENGTH) {
            throw new ArithmeticException("padding to " + length + " characters");
        }
        int missing = length - length(text);
        String padding = slice(filler.repeat(missing / length(filler) + 1), 1, missing);
        return left ? padding + text : text + padding;
    }

    private static Object concat(Object[] parts) {
        StringBuilder joined = new StringBuilder();
        for (Object part : parts) {
            joined.append(part);
        }
        return joined.toString();
    }

    private static Evaluator concatWithSeparator(List<Evaluator> texts) {
        return new Evaluator(
                STRING,
                row -> {
                    if (!(texts.get(0).evaluate(row) instanceof String separator)) {
                        return null;
                    }
                    StringJoiner joined = new StringJoiner(separator);
                    for (Evaluator part : texts.subList(1, texts.size())) {
                        if (part.evaluate(row) instanceof String text) {
                            joined.add(text);
                        }
                    }
                    return joined.toString();
                });
    }

    private static Object replace(Object[] values) {
        String text = (String) values[0];
        String search = (String) values[1];
        String replacement = values.length > 2 ? (String) values[2] : "";
        if (search.isEmpty()) {
            return text;
        }
        int growth = replacement.length() - search.length();
        long length = text.length();
        for (int at = growth > 0 ? text.indexOf(search) : -1;
                at >= 0;
                at = text.indexOf(search, at + search.length())) {
            length += growth;
            if (length > MAX_GROWN_LENGTH) {
                throw new ArithmeticException(
                        "replacing gives over " + MAX_GROWN_LENGTH + " characters");
            }
        }
        return text.replace(search, replacement);
    }

    private static Object position(String text, String search) {
        int index = text.indexOf(search);
        return index < 0 ? 0 : text.codePointCount(0, index) + 1;
    }

    private static String trimStart(String text, String characters) {
        int start = 0;
        while (start < text.length() && characters.indexOf(text.codePointAt(start)) >= 0) {
            start = text.offsetByCodePoints(start, 1);
        }
        return text.substring(start);
    }

    private static String trimEnd(String text, String characters) {
        int end = text.length();
        while (end > 0 && characters.indexOf(text.codePointBefore(end)) >= 0) {
            end = text.offsetByCodePoints(end, -1);
        }
        return text.substring(0, end);
    }

    private static int length(String text) {
        return text.codePointCount(0, text.length());
    }
}
