package io.deltaj.log.expr;

import static io.deltaj.log.expr.Arguments.strict;
import static io.deltaj.log.schema.PrimitiveType.DATE;
import static io.deltaj.log.schema.PrimitiveType.INTEGER;
import static io.deltaj.log.schema.PrimitiveType.LONG;
import static io.deltaj.log.schema.PrimitiveType.STRING;
import static io.deltaj.log.schema.PrimitiveType.TIMESTAMP;
import static io.deltaj.log.schema.PrimitiveType.TIMESTAMP_NTZ;

import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.time.temporal.TemporalAdjusters;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;

/** Functions on dates and times, in the proleptic Gregorian calendar. */
final class TimeFunctions {
    /** The pattern letters that mean the same to Spark and to Java. */
    private static final String FORMAT_LETTERS = "yQMdDEaHhmsS";

    private TimeFunctions() {}

    static Evaluator bind(Arguments arguments) {
        return switch (arguments.operator()) {
            case YEAR -> part(arguments, LocalDate::getYear);
            case QUARTER -> part(arguments, date -> date.get(IsoFields.QUARTER_OF_YEAR));
            case MONTH -> part(arguments, LocalDate::getMonthValue);
            case WEEK_OF_YEAR -> part(arguments, day -> day.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR));
            case DAY -> part(arguments, LocalDate::getDayOfMonth);
            case DAY_OF_WEEK -> part(arguments, date -> date.getDayOfWeek().getValue() % 7 + 1);
            case WEEKDAY -> part(arguments, date -> date.getDayOfWeek().getValue() - 1);
            case DAY_OF_YEAR -> part(arguments, LocalDate::getDayOfYear);
            case HOUR -> clock(arguments, ChronoField.HOUR_OF_DAY);
            case MINUTE -> clock(arguments, ChronoField.MINUTE_OF_HOUR);
            case SECOND -> clock(arguments, ChronoField.SECOND_OF_MINUTE);
            case DATE_ADD -> shift(arguments, (date, days) -> date.plusDays(days));
            case DATE_SUB -> shift(arguments, (date, days) -> date.minusDays(days));
            case ADD_MONTHS -> shift(arguments, (date, months) -> date.plusMonths(months));
            case DATE_DIFF ->
                    strict(
                            INTEGER,
                            arguments.as(0, DATE),
                            arguments.as(1, DATE),
                            (LocalDate end, LocalDate start) ->
                                    Math.toIntExact(end.toEpochDay() - start.toEpochDay()));
            case LAST_DAY -> adjust(arguments, day -> day.with(TemporalAdjusters.lastDayOfMonth()));
            case MAKE_DATE ->
                    strict(
                            DATE,
                            List.of(
                                    arguments.integer(0),
                                    arguments.integer(1),
                                    arguments.integer(2)),
                            parts -> LocalDate.of((int) parts[0], (int) parts[1], (int) parts[2]));
            case TRUNC -> adjust(arguments, startOf(unit(arguments, 1)));
            case DATE_TRUNC ->
                    truncate(unit(arguments, 0), arguments.as(1, TIMESTAMP), arguments.zone());
            case DATE_FORMAT -> format(arguments);
            case UNIX_TIMESTAMP -> {
                if (arguments.type(0) == STRING) {
                    throw arguments.unsupported();
                }
                yield arguments.cast(arguments.as(0, TIMESTAMP), LONG);
            }
            case CURRENT_DATE -> {
                ZoneId zone = arguments.zone().use();
                yield new Evaluator(DATE, row -> LocalDate.now(zone));
            }
            case CURRENT_TIMESTAMP ->
                    new Evaluator(TIMESTAMP, row -> Instant.now().truncatedTo(ChronoUnit.MICROS));
            default -> throw arguments.unsupported();
        };
    }

    private static Evaluator part(Arguments arguments, ToIntFunction<LocalDate> part) {
        return strict(INTEGER, arguments.as(0, DATE), (LocalDate date) -> part.applyAsInt(date));
    }

    private static Evaluator clock(Arguments arguments, ChronoField field) {
        return strict(INTEGER, wallClock(arguments), (LocalDateTime time) -> time.get(field));
    }

    /**
     * Converts the first argument to local time. Text is cast to an instant first, so that its
     * offset applies.
     */
    private static Evaluator wallClock(Arguments arguments) {
        if (arguments.type(0) == DATE) {
            // A date is converted to the zone and back, so the day does not depend on the zone.
            ZoneId zone = arguments.zone().id();
            return strict(
                    TIMESTAMP_NTZ,
                    arguments.get(0),
                    (LocalDate date) -> date.atStartOfDay(zone).toLocalDateTime());
        }
        return arguments.type(0) == TIMESTAMP_NTZ
                ? arguments.get(0)
                : arguments.cast(arguments.as(0, TIMESTAMP), TIMESTAMP_NTZ);
    }

    private static Evaluator shift(
            Arguments arguments, BiFunction<LocalDate, Integer, Object> shift) {
        return strict(DATE, arguments.as(0, DATE), arguments.integer(1), shift);
    }

    private static Evaluator adjust(Arguments arguments, UnaryOperator<LocalDate> change) {
        return strict(DATE, arguments.as(0, DATE), (LocalDate date) -> change.apply(date));
    }

    private static String unit(Arguments arguments, int index) {
        return ((String) arguments.constant(index, STRING)).toUpperCase(Locale.ROOT);
    }

    private static UnaryOperator<LocalDate> startOf(String unit) {
        return switch (unit) {
            case "YEAR", "YYYY", "YY" -> date -> date.withDayOfYear(1);
            case "QUARTER" -> date -> date.with(IsoFields.DAY_OF_QUARTER, 1);
            case "MONTH", "MON", "MM" -> date -> date.withDayOfMonth(1);
            case "WEEK" -> date -> date.with(TemporalAdjusters.previousOrSame(DayOfWeek.MONDAY));
            default ->
                    throw new IllegalArgumentException(
                            "Truncating to the unit '%s' is not supported.".formatted(unit));
        };
    }

    private static Evaluator truncate(String unit, Evaluator input, TrackedZone tracked) {
        ChronoUnit small =
                switch (unit) {
                    case "DAY", "DD" -> ChronoUnit.DAYS;
                    case "HOUR" -> ChronoUnit.HOURS;
                    case "MINUTE" -> ChronoUnit.MINUTES;
                    case "SECOND" -> ChronoUnit.SECONDS;
                    case "MILLISECOND" -> ChronoUnit.MILLIS;
                    case "MICROSECOND" -> ChronoUnit.MICROS;
                    default -> null;
                };
        // Current zone offsets are whole minutes, so truncating to a minute or less does not depend
        // on the zone.
        ZoneId zone =
                small != null && small.compareTo(ChronoUnit.MINUTES) <= 0
                        ? tracked.id()
                        : tracked.use();
        if (small != null) {
            return strict(
                    TIMESTAMP,
                    input,
                    (Instant time) -> time.atZone(zone).truncatedTo(small).toInstant());
        }
        UnaryOperator<LocalDate> start = startOf(unit);
        return strict(
                TIMESTAMP,
                input,
                (Instant time) ->
                        start.apply(LocalDate.ofInstant(time, zone))
                                .atStartOfDay(zone)
                                .toInstant());
    }

    private static Evaluator format(Arguments arguments) {
        String pattern = (String) arguments.constant(1, STRING);
        StringBuilder java = new StringBuilder();
        boolean quoted = false;
        for (int i = 0; i < pattern.length(); i++) {
            char letter = pattern.charAt(i);
            quoted ^= letter == '\'';
            if (!quoted && Character.isLetter(letter) && FORMAT_LETTERS.indexOf(letter) < 0) {
                throw new IllegalArgumentException(
                        "date_format with the pattern letter '%s' is not supported."
                                .formatted(letter));
            }
            // Spark's y is the year without an era.
            java.append(!quoted && letter == 'y' ? 'u' : letter);
        }
        DateTimeFormatter formatter = DateTimeFormatter.ofPattern(java.toString(), Locale.US);
        return strict(STRING, wallClock(arguments), (LocalDateTime time) -> formatter.format(time));
    }
}
