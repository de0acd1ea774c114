package io.deltaj.flink.sync.debezium;

import io.deltaj.flink.data.type.ClockText;

import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.TimestampType;
import org.jspecify.annotations.Nullable;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalQuery;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads dates, times and timestamps in each of Debezium's {@code time.precision.mode}s. The mode
 * does not change the stored type or value. Delta has no infinity, so PostgreSQL's becomes the
 * first or the last moment of the years 1 to 9999.
 */
final class ConnectTimes {
    private static final long MILLIS = 1_000;
    private static final long MICROS = 1_000_000;
    private static final long NANOS = 1_000_000_000;

    private static final LocalDate FIRST_DAY = LocalDate.of(1, 1, 1);
    private static final LocalDate LAST_DAY = LocalDate.of(9999, 12, 31);
    private static final Instant FIRST = Instant.parse("0001-01-01T00:00:00Z");
    private static final Instant LAST = Instant.parse("9999-12-31T23:59:59.999999Z");

    /** The infinities of PostgreSQL's driver, which Debezium takes for microseconds. */
    private static final long INFINITE_SECONDS = 9_223_372_036_825L;

    private static final long MINUS_INFINITE_SECONDS = -9_223_372_036_832L;

    /**
     * The dates that Debezium makes of the infinities, depending on its version and its zone. It
     * cuts their day numbers to 32 bits.
     */
    private static final Set<Integer> INFINITE_DAYS =
            days(
                    "-5877611-06-21",
                    "+5877611-06-21",
                    "+292278994-08-16",
                    "+292278994-08-17",
                    "+999999999-12-31");

    private static final Set<Integer> MINUS_INFINITE_DAYS =
            days(
                    "-5877611-06-22",
                    "+5877611-06-22",
                    "+292269055-12-02",
                    "+292269055-12-03",
                    "-999999999-01-01");

    private static final LocalDate FIRST_POSTGRES_DAY = LocalDate.of(-4713, 1, 1);
    private static final LocalDate LAST_POSTGRES_DAY = LocalDate.of(5_874_897, 12, 31);

    private ConnectTimes() {}

    /** Returns null for a name that is none of these types. */
    static @Nullable JsonConversion readerOf(String name) {
        return switch (name) {
            case "io.debezium.time.Date", "org.apache.kafka.connect.data.Date" ->
                    date(json -> LocalDate.ofEpochDay(JsonConversion.integer(json, 32)));
            case "io.debezium.time.IsoDate" ->
                    date(json -> parse(json, DateTimeFormatter.ISO_DATE, LocalDate::from));
            case "io.debezium.time.Time", "org.apache.kafka.connect.data.Time" -> time(MILLIS);
            case "io.debezium.time.MicroTime" -> time(MICROS);
            case "io.debezium.time.NanoTime" -> time(NANOS);
            case "io.debezium.time.IsoTime" ->
                    JsonConversion.ofText(
                            json ->
                                    DateTimeFormatter.ISO_LOCAL_TIME.format(
                                            parse(
                                                    json,
                                                    DateTimeFormatter.ISO_TIME,
                                                    LocalTime::from)));
            case "io.debezium.time.Timestamp", "org.apache.kafka.connect.data.Timestamp" ->
                    timestamp(MILLIS);
            case "io.debezium.time.MicroTimestamp" -> timestamp(MICROS);
            case "io.debezium.time.NanoTimestamp" -> timestamp(NANOS);
            case "io.debezium.time.IsoTimestamp" ->
                    new JsonConversion(new TimestampType(6), json -> stored(instant(json)));
            case "io.debezium.time.ZonedTimestamp" ->
                    new JsonConversion(
                            new LocalZonedTimestampType(6), json -> stored(instant(json)));
            default -> null;
        };
    }

    private static JsonConversion date(Function<Object, LocalDate> reader) {
        return new JsonConversion(
                new DateType(),
                json -> {
                    LocalDate date = reader.apply(json);
                    int day = (int) date.toEpochDay();
                    if (!date.isBefore(FIRST_POSTGRES_DAY) && !date.isAfter(LAST_POSTGRES_DAY)) {
                        return day;
                    } else if (INFINITE_DAYS.contains(day)) {
                        return (int) LAST_DAY.toEpochDay();
                    } else if (MINUS_INFINITE_DAYS.contains(day)) {
                        return (int) FIRST_DAY.toEpochDay();
                    }
                    throw BadEvent.unstorable("a date that is out of range");
                });
    }

    private static JsonConversion time(long perSecond) {
        return JsonConversion.ofText(json -> ClockText.of(JsonConversion.integer(json), perSecond));
    }

    private static JsonConversion timestamp(long perSecond) {
        return new JsonConversion(
                new TimestampType(6),
                json -> stored(instant(JsonConversion.integer(json), perSecond)));
    }

    private static Instant instant(long count, long perSecond) {
        if (count >= INFINITE_SECONDS * MICROS) {
            return LAST;
        } else if (count <= MINUS_INFINITE_SECONDS * MICROS) {
            return FIRST;
        }
        return Instant.ofEpochSecond(count / perSecond, count % perSecond * (NANOS / perSecond));
    }

    private static Instant instant(Object json) {
        return switch (JsonConversion.text(json)) {
            case "infinity" -> LAST;
            case "-infinity" -> FIRST;
            default -> parse(json, DateTimeFormatter.ISO_OFFSET_DATE_TIME, Instant::from);
        };
    }

    private static TimestampData stored(Instant instant) {
        if (instant.getEpochSecond() >= INFINITE_SECONDS) {
            return TimestampData.fromInstant(LAST);
        } else if (instant.getEpochSecond() <= MINUS_INFINITE_SECONDS) {
            return TimestampData.fromInstant(FIRST);
        } else if (instant.getNano() % 1000 != 0) {
            throw new BadEvent(
                    "has a timestamp with nanoseconds, and Delta stores microseconds",
                    "Have Debezium send 6 digits, as with time.precision.mode = microseconds");
        }
        return TimestampData.fromInstant(instant);
    }

    private static <T> T parse(Object json, DateTimeFormatter format, TemporalQuery<T> query) {
        try {
            return format.parse(JsonConversion.text(json), query);
        } catch (DateTimeException e) {
            throw BadEvent.expected("a date or time in ISO 8601");
        }
    }

    private static Set<Integer> days(String... dates) {
        return Stream.of(dates)
                .map(date -> (int) LocalDate.parse(date).toEpochDay())
                .collect(Collectors.toUnmodifiableSet());
    }
}
