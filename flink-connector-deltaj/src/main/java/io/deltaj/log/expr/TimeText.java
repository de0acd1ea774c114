package io.deltaj.log.expr;

import org.jspecify.annotations.Nullable;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.Locale;

/**
 * Reads and writes the spellings of dates and times that Spark's casts accept: {@code
 * yyyy[-m[-d[(T| )h[:m[:s[.fraction]]][zone]]]]}. Partition values and statistics use these forms.
 * The parser is handwritten, without regular expressions, because planning parses millions of
 * values.
 */
final class TimeText {
    private static final DateTimeFormatter SQL =
            new DateTimeFormatterBuilder()
                    .appendPattern("uuuu-MM-dd HH:mm:ss")
                    .appendFraction(ChronoField.NANO_OF_SECOND, 0, 6, true)
                    .toFormatter(Locale.ROOT);

    private final String text;
    private int position;

    private TimeText(String text) {
        this.text = text.trim();
    }

    static LocalDate parseDate(String text) {
        return new TimeText(text).date();
    }

    /** Ignores a zone in the text. */
    static LocalDateTime parseLocal(String text) {
        TimeText reader = new TimeText(text);
        LocalDateTime time = reader.date().atTime(reader.time());
        reader.zone();
        return time;
    }

    static Instant parseInstant(String text, ZoneId defaultZone) {
        TimeText reader = new TimeText(text);
        LocalDateTime time = reader.date().atTime(reader.time());
        ZoneId zone = reader.zone();
        return time.atZone(zone == null ? defaultZone : zone).toInstant();
    }

    /** Prints {@code 2025-01-31 12:00:00.5}, without trailing zeros in the fraction. */
    static String format(LocalDateTime time) {
        return SQL.format(time);
    }

    private LocalDate date() {
        int sign = !skip('+') && skip('-') ? -1 : 1;
        int year = sign * number(4, 6);
        int month = skip('-') ? number(1, 2) : -1;
        int day = skip('-') ? number(1, 2) : -1;
        if (!atEnd() && (day < 0 || !(skip('T') || skip(' ')))) {
            throw malformed();
        }
        return LocalDate.of(year, Math.abs(month), Math.abs(day));
    }

    private LocalTime time() {
        if (atEnd()) {
            return LocalTime.MIDNIGHT;
        }
        int hour = number(1, 2);
        int minute = skip(':') ? number(1, 2) : 0;
        int second = skip(':') ? number(1, 2) : 0;
        int micros = 0;
        if (skip('.')) {
            for (int weight = 100_000; atDigit(); weight /= 10) {
                micros += weight * (text.charAt(position++) - '0');
            }
        }
        return LocalTime.of(hour, minute, second, micros * 1000);
    }

    private @Nullable ZoneId zone() {
        return atEnd() ? null : ZoneId.of(text.substring(position).trim(), ZoneId.SHORT_IDS);
    }

    private int number(int minDigits, int maxDigits) {
        int start = position;
        int value = 0;
        while (atDigit() && position - start < maxDigits) {
            value = value * 10 + (text.charAt(position++) - '0');
        }
        if (position - start < minDigits) {
            throw malformed();
        }
        return value;
    }

    private boolean skip(char expected) {
        boolean found = !atEnd() && text.charAt(position) == expected;
        position += found ? 1 : 0;
        return found;
    }

    private boolean atDigit() {
        return !atEnd() && text.charAt(position) >= '0' && text.charAt(position) <= '9';
    }

    private boolean atEnd() {
        return position == text.length();
    }

    private DateTimeException malformed() {
        return new DateTimeException("Unexpected character at position " + position);
    }
}
