package io.deltaj.flink.data.type;

import org.apache.flink.annotation.Internal;

import java.time.LocalTime;
import java.time.format.DateTimeFormatter;

/** Spells a source's TIME, for which Delta has no type. */
@Internal
public final class ClockText {
    private static final long NANOS = 1_000_000_000;

    private ClockText() {}

    /**
     * Returns {@code HH:mm:ss}, with the fraction if there is one. MySQL's TIME is a duration,
     * which may be negative or longer than a day.
     */
    public static String of(long count, long perSecond) {
        long seconds = Math.abs(count / perSecond);
        long nanos = Math.abs(count % perSecond) * (NANOS / perSecond);
        long hours = seconds / 3600;
        String withinHour =
                DateTimeFormatter.ISO_LOCAL_TIME.format(
                        LocalTime.ofNanoOfDay(seconds % 3600 * NANOS + nanos));
        return (count < 0 ? "-" : "") + (hours < 10 ? "0" : "") + hours + withinHour.substring(2);
    }
}
