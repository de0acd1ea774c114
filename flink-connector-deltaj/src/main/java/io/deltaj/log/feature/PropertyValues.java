package io.deltaj.log.feature;

import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/**
 * Parsers of property values. Each throws an {@link IllegalArgumentException} whose message
 * describes the valid values.
 */
final class PropertyValues {
    private PropertyValues() {}

    static Boolean bool(String text) {
        return Boolean.valueOf(oneOf("true", "false").apply(text));
    }

    /** Matches in any letter case, and returns the choice as it is spelled here. */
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
                throw expected("a whole number " + range);
            }
            throw expected("a whole number " + range);
        };
    }

    static Function<String, Integer> integer(int min, int max) {
        return number(min, max).andThen(Long::intValue);
    }

    static String parquetVersion(String text) {
        if (!text.trim().matches("1\\.0\\.0|2\\.\\d{1,9}\\.\\d{1,9}")) {
            throw expected("1.0.0, or a version such as 2.12.0");
        }
        return text.trim();
    }

    /** Matches a region in any letter case, or an offset. */
    static ZoneId zone(String text) {
        try {
            return ZoneId.of(text);
        } catch (DateTimeException notAsTyped) {
            String typed = text.trim();
            try {
                return ZoneId.of(
                        ZoneId.getAvailableZoneIds().stream()
                                .filter(typed::equalsIgnoreCase)
                                .findFirst()
                                .orElse(typed.toUpperCase(Locale.ROOT)));
            } catch (DateTimeException e) {
                throw expected("a time zone such as 'Europe/Oslo'");
            }
        }
    }

    private static IllegalArgumentException expected(String what) {
        return new IllegalArgumentException(what);
    }
}
