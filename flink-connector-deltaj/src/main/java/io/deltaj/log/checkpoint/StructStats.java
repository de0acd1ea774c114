package io.deltaj.log.checkpoint;

import io.deltaj.log.json.Json;
import io.deltaj.parquet.schema.FieldType;
import io.deltaj.parquet.schema.FieldType.Simple;

import org.jspecify.annotations.Nullable;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Prints typed statistics as the JSON that commits hold. */
final class StructStats {
    private static final DateTimeFormatter DATE_TIME =
            new DateTimeFormatterBuilder()
                    .append(DateTimeFormatter.ISO_LOCAL_DATE)
                    .appendPattern("'T'HH:mm:ss")
                    .appendFraction(ChronoField.NANO_OF_SECOND, 3, 6, true)
                    .toFormatter(Locale.ROOT);

    private StructStats() {}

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
            return DATE_TIME.format(instant.atOffset(ZoneOffset.UTC)) + 'Z';
        } else if (value instanceof LocalDateTime time) {
            return DATE_TIME.format(time);
        } else if (value instanceof LocalDate date) {
            return date.toString();
        }
        return value;
    }
}
