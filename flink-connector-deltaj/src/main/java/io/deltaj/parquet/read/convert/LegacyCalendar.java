package io.deltaj.parquet.read.convert;

import io.deltaj.common.Internal;
import io.deltaj.parquet.read.file.CheckedFooter;
import io.deltaj.parquet.read.file.UnreadableFile;

import org.jspecify.annotations.Nullable;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.Locale;
import java.util.TimeZone;
import java.util.function.Supplier;

/**
 * Rebases dates and timestamps from Spark's legacy calendar. Spark 2, and later versions in legacy
 * mode, use the Julian calendar before October 1582 and ignore time zone history before 1900.
 */
@Internal
public final class LegacyCalendar {
    private static final long FIRST_GREGORIAN_DAY = LocalDate.of(1582, 10, 15).toEpochDay();
    private static final long FIRST_ZONED_MICROS =
            LocalDate.of(1900, 1, 1).toEpochDay() * StoredType.MICROS_PER_DAY;
    private static final long MILLIS_PER_DAY = StoredType.MICROS_PER_DAY / 1000;

    private final boolean legacyDateTime;
    private final boolean legacyInt96;
    private final @Nullable String zone;

    private final Supplier<ZoneId> assumedZone;

    /**
     * The given zone applies to files that do not record their writer's zone, such as all before
     * Spark 3.2.
     */
    public LegacyCalendar(CheckedFooter file, Supplier<ZoneId> assumedZone) {
        this.assumedZone = assumedZone;
        String spark = file.property("org.apache.spark.version");
        this.legacyDateTime =
                spark != null
                        && (spark.matches("[012]\\..*")
                                || file.property("org.apache.spark.legacyDateTime") != null);
        this.legacyInt96 =
                spark != null
                        && (spark.matches("([012]|3\\.0)\\..*")
                                || file.property("org.apache.spark.legacyINT96") != null);
        this.zone = file.property("org.apache.spark.timeZone");
    }

    /**
     * Tells whether timestamps from this one on may change their order when they are rebased, as
     * those of a Julian 29 February do.
     */
    public boolean mayReorderFrom(long micros) {
        return legacyDateTime && micros < FIRST_ZONED_MICROS + StoredType.MICROS_PER_DAY;
    }

    Conversion dates() {
        return legacyDateTime ? Conversion.ofInts(LegacyCalendar::rebaseDay) : Conversion.NONE;
    }

    Conversion timestamps() {
        return legacyDateTime ? Conversion.ofLongs(this::rebaseMicros) : Conversion.NONE;
    }

    Conversion int96() {
        return legacyInt96 ? Conversion.ofLongs(this::rebaseMicros) : Conversion.NONE;
    }

    private static int rebaseDay(int day) {
        if (day >= FIRST_GREGORIAN_DAY) {
            return day;
        }
        return Math.toIntExact(dateOf(hybrid(day * MILLIS_PER_DAY, ZoneOffset.UTC)).toEpochDay());
    }

    private long rebaseMicros(long micros) {
        if (micros >= FIRST_ZONED_MICROS) {
            return micros;
        }
        ZoneId writerZone = writerZone();
        Calendar wall = hybrid(Math.floorDiv(micros, 1000), writerZone);
        ZonedDateTime time =
                dateOf(wall)
                        .atTime(
                                wall.get(Calendar.HOUR_OF_DAY),
                                wall.get(Calendar.MINUTE),
                                wall.get(Calendar.SECOND))
                        .atZone(writerZone);
        // For an ambiguous local time, Spark takes the later instant unless the offset is about to
        // change.
        TimeZone offsets = wall.getTimeZone();
        long millis = wall.getTimeInMillis();
        boolean later = offsets.getOffset(millis) == offsets.getOffset(millis + MILLIS_PER_DAY);
        long seconds = (later ? time.withLaterOffsetAtOverlap() : time).toEpochSecond();
        return Math.multiplyExact(seconds, 1_000_000) + Math.floorMod(micros, 1_000_000);
    }

    private ZoneId writerZone() {
        if (zone == null) {
            return assumedZone.get();
        }
        try {
            return ZoneId.of(zone, ZoneId.SHORT_IDS);
        } catch (DateTimeException unknown) {
            throw UnreadableFile.refused(
                    "it has a timestamp before 1900 in Spark's legacy calendar and the time zone '%s', which this JVM does not know. Update Java, or rewrite the file with Spark."
                            .formatted(zone));
        }
    }

    private static Calendar hybrid(long millis, ZoneId zone) {
        Calendar calendar = new GregorianCalendar(TimeZone.getTimeZone(zone), Locale.ROOT);
        calendar.setTimeInMillis(millis);
        return calendar;
    }

    /** A Julian 29 February that the Gregorian calendar lacks becomes 1 March, as in Spark. */
    private static LocalDate dateOf(Calendar calendar) {
        int year = calendar.get(Calendar.YEAR);
        return LocalDate.of(
                        calendar.get(Calendar.ERA) == GregorianCalendar.BC ? 1 - year : year,
                        calendar.get(Calendar.MONTH) + 1,
                        1)
                .plusDays(calendar.get(Calendar.DAY_OF_MONTH) - 1L);
    }
}
