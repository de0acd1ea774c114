package io.deltaj.log.checkpoint;

import io.deltaj.log.json.Json;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.FieldType.Simple;

import org.jspecify.annotations.Nullable;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Prints typed statistics as the JSON that commits hold. */
final class StructStatsJson {
    private static final DateTimeFormatter MILLIS =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS", Locale.ROOT);
    private static final DateTimeFormatter MICROS =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSS", Locale.ROOT);

    private StructStatsJson() {}

    static boolean hasJsonForm(FieldType type) {
        return type instanceof FieldType.Decimal
                || (type instanceof Simple
                        && type != Simple.BINARY
                        && type != Simple.VARIANT
                        && type != Simple.VOID);
    }

    /** Returns null if no statistic is present. */
    static @Nullable String toJson(Map<String, Object> typed) {
        Object plain = plain(typed);
        return plain == null ? null : Json.write(plain);
    }

    private static @Nullable Object plain(Object value) {
        if (value instanceof Map<?, ?> struct) {
            Map<Object, Object> fields = new LinkedHashMap<>();
            struct.forEach((name, field) -> fields.compute(name, (key, absent) -> plain(field)));
            return fields.isEmpty() ? null : fields;
        } else if (value instanceof Instant instant) {
            return format(LocalDateTime.ofInstant(instant, ZoneOffset.UTC)) + 'Z';
        } else if (value instanceof LocalDateTime time) {
            return format(time);
        } else if (value instanceof LocalDate date) {
            return date.toString();
        }
        return value;
    }

    private static String format(LocalDateTime time) {
        return (time.equals(time.truncatedTo(ChronoUnit.MILLIS)) ? MILLIS : MICROS).format(time);
    }
}
