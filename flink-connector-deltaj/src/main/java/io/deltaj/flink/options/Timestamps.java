package io.deltaj.flink.options;

import org.apache.flink.annotation.Internal;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the points in time that users type into options and procedure arguments. */
@Internal
public final class Timestamps {
    private static final Pattern ISO =
            Pattern.compile(
                    "(\\d{4}-\\d\\d-\\d\\d)(?:[T ](\\d\\d:\\d\\d(?::\\d\\d(?:[.,]\\d{1,9})?)?)"
                            + " ?(Z|[+-]\\d\\d(?::?\\d\\d)?)?)?");
    private static final Pattern COMPACT =
            Pattern.compile("(\\d{4})(\\d\\d)(\\d\\d)(\\d\\d)(\\d\\d)(\\d\\d)(\\d{3})");
    private static final Pattern EPOCH_MILLIS = Pattern.compile("\\d{13}");
    private static final String FORMS =
            "Write a date (2025-02-01), a date and time with an optional fraction and offset"
                    + " (2025-02-01 13:45:00, 2025-02-01T13:45:00.250+01:00), 17 digits as"
                    + " yyyyMMddHHmmssSSS, or 13 digits of epoch milliseconds.";

    private Timestamps() {}

    /**
     * Parses a timestamp, in {@code zone} unless it has an offset.
     *
     * @throws IllegalArgumentException with the accepted forms; the caller adds table and option
     */
    public static Instant parse(String text, ZoneId zone) {
        String typed = text.strip().toUpperCase(Locale.ROOT);
        if (EPOCH_MILLIS.matcher(typed).matches()) {
            return Instant.ofEpochMilli(Long.parseLong(typed));
        }
        Matcher compact = COMPACT.matcher(typed);
        Matcher iso =
                ISO.matcher(
                        compact.matches() ? compact.replaceFirst("$1-$2-$3T$4:$5:$6.$7") : typed);
        if (!iso.matches()) {
            throw new IllegalArgumentException(
                    "'%s' is not a timestamp. %s".formatted(text, FORMS));
        }
        try {
            LocalDate date = LocalDate.parse(iso.group(1));
            if (iso.group(2) == null) {
                return date.atStartOfDay(zone).toInstant();
            }
            LocalDateTime time = date.atTime(LocalTime.parse(iso.group(2).replace(',', '.')));
            return time.toInstant(
                    iso.group(3) == null
                            ? offsetAt(time, zone, text)
                            : ZoneOffset.of(iso.group(3)));
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(
                    "'%s' is not a time that exists. %s".formatted(text, FORMS));
        }
    }

    private static ZoneOffset offsetAt(LocalDateTime time, ZoneId zone, String text) {
        List<ZoneOffset> offsets = zone.getRules().getValidOffsets(time);
        if (offsets.size() != 1) {
            throw new IllegalArgumentException(
                    "'%s' %s in %s, where the clocks change then. Add an offset, such as %s."
                            .formatted(
                                    text,
                                    offsets.isEmpty() ? "does not occur" : "occurs twice",
                                    zone,
                                    zone.getRules().getOffset(time)));
        }
        return offsets.get(0);
    }
}
