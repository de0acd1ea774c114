package io.deltaj.log.feature;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses and prints the durations in table properties, such as {@code interval 1 week 12 hours}.
 */
final class DurationText {
    private static final String UNIT = "(week|day|hour|minute|second|millisecond|microsecond)s?";
    private static final Pattern TERM =
            Pattern.compile(
                    "\\s*([+-]?)\\s*(\\d{1,18}(?:\\.\\d{0,9})?|\\.\\d{1,9})\\s+" + UNIT + "\\b");

    /** The text that Spark parses: only seconds may have a fraction, and days must fit an int. */
    private static final Pattern READ_BY_SPARK =
            Pattern.compile(
                    "(?:interval +)?(?:(?:[+-]? *\\d{1,8} +%s|\\d{1,8}\\.\\d{1,9} +seconds?)(?: +|$))++"
                            .formatted(UNIT),
                    Pattern.CASE_INSENSITIVE);

    /** Spark holds a duration as microseconds in a long. */
    private static final Duration LONGEST = Duration.ofDays(99_999_999);

    private DurationText() {}

    static Duration parse(String text) {
        String terms = text.trim().toLowerCase(Locale.ROOT).replaceFirst("^interval\\s", "");
        Matcher term = TERM.matcher(terms);
        BigDecimal millis = BigDecimal.ZERO;
        int end = 0;
        while (term.region(end, terms.length()).lookingAt()) {
            BigDecimal count = new BigDecimal(term.group(1) + term.group(2));
            millis = millis.add(count.multiply(millisOf(term.group(3))));
            end = term.end();
        }
        if (end == 0
                || end < terms.length()
                || millis.signum() < 0
                || millis.doubleValue() > Long.MAX_VALUE / 2.0) {
            throw new IllegalArgumentException(
                    "a length of time in weeks or less, such as 'interval 7 days'");
        }
        Duration length = Duration.ofMillis(millis.longValue());
        return length.compareTo(LONGEST) > 0 ? LONGEST : length;
    }

    /**
     * Returns the text unchanged if Spark can parse it, and otherwise reprints it in its largest
     * whole unit.
     */
    static String normalize(String text) {
        Duration length = parse(text);
        return length.compareTo(LONGEST) < 0 && READ_BY_SPARK.matcher(text.trim()).matches()
                ? text.trim()
                : print(length);
    }

    static String print(Duration length) {
        long millis = length.toMillis();
        for (String unit : List.of("day", "hour", "minute", "second")) {
            long size = millisOf(unit).longValue();
            if (millis % size == 0) {
                return "interval " + millis / size + " " + unit + "s";
            }
        }
        return "interval " + millis + " milliseconds";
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
}
