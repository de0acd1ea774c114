package io.deltaj.log.feature;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parsers of property values. Each throws with a description of what it accepts. */
final class PropertyValues {
    private static final Pattern TERM =
            Pattern.compile(
                    "\\s*\\+?(\\d{1,18}(?:\\.\\d{1,9})?)\\s+"
                            + "(week|day|hour|minute|second|millisecond|microsecond)s?\\b");

    private PropertyValues() {}

    static Boolean bool(String text) {
        return Boolean.valueOf(oneOf("true", "false").apply(text));
    }

    /** Matches in any letter case, and returns the choice as it is spelt here. */
    static Function<String, String> oneOf(String... choices) {
        return text ->
                List.of(choices).stream()
                        .filter(choice -> choice.equalsIgnoreCase(text.trim()))
                        .findFirst()
                        .orElseThrow(() -> expected("one of " + String.join(", ", choices)));
    }

    static Function<String, Long> number(long min, long max) {
        String range = max >= Integer.MAX_VALUE ? "of at least " + min : min + " to " + max;
        return text -> {
            try {
                long value = Long.parseLong(text.trim());
                if (value >= min && value <= max) {
                    return value;
                }
            } catch (NumberFormatException e) {
                throw new IllegalArgumentException("a whole number " + range, e);
            }
            throw expected("a whole number " + range);
        };
    }

    static Function<String, Integer> integer(int min, int max) {
        return number(min, max).andThen(Long::intValue);
    }

    static String parquetVersion(String text) {
        if (!text.matches("1\\.0\\.0|2\\.\\d+\\.\\d+")) {
            throw expected("1.0.0, or a version such as 2.12.0");
        }
        return text;
    }

    /** Reads Spark's form, such as {@code interval 1 week 12 hours}. */
    static Duration interval(String text) {
        String terms = text.trim().toLowerCase(Locale.ROOT).replaceFirst("^interval\\s", "");
        Matcher term = TERM.matcher(terms);
        BigDecimal millis = BigDecimal.ZERO;
        int end = 0;
        while (term.region(end, terms.length()).lookingAt()) {
            millis = millis.add(new BigDecimal(term.group(1)).multiply(millisOf(term.group(2))));
            end = term.end();
        }
        // Half the range leaves room to add the result to a time, or to subtract it.
        if (end == 0 || end < terms.length() || millis.doubleValue() > Long.MAX_VALUE / 2.0) {
            throw expected("a length of time in weeks or less, such as 'interval 7 days'");
        }
        return Duration.ofMillis(millis.longValue());
    }

    private static BigDecimal millisOf(String unit) {
        return switch (unit) {
            case "week" -> BigDecimal.valueOf(604_800_000);
            case "day" -> BigDecimal.valueOf(86_400_000);
            case "hour" -> BigDecimal.valueOf(3_600_000);
            case "minute" -> BigDecimal.valueOf(60_000);
            case "second" -> BigDecimal.valueOf(1000);
            case "millisecond" -> BigDecimal.ONE;
            default -> BigDecimal.valueOf(1, 3);
        };
    }

    private static IllegalArgumentException expected(String what) {
        return new IllegalArgumentException(what);
    }
}
