package io.deltaj.log.stats;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;

import io.deltaj.log.expr.Values;
import io.deltaj.log.json.Json;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** Writes the JSON of statistics. */
final class StatsPrinter {
    /**
     * A deltaj extension, which other engines ignore. Without it, a file may hold a NaN above its
     * maximum.
     */
    static final String NAN_COUNT = "nanCount";

    private static final DateTimeFormatter TIME =
            new DateTimeFormatterBuilder()
                    .appendPattern("uuuu-MM-dd'T'HH:mm:ss")
                    .appendFraction(ChronoField.NANO_OF_SECOND, 3, 6, true)
                    .toFormatter(Locale.ROOT);

    private StatsPrinter() {}

    static String print(FileStats stats, int prefixLength) {
        Map<String, Object> json = new LinkedHashMap<>();
        if (stats.rowCount() >= 0) {
            json.put("numRecords", stats.rowCount());
        }
        section(json, "minValues", stats, column -> bound(column.min(), prefixLength, false));
        section(json, "maxValues", stats, column -> bound(column.max(), prefixLength, true));
        section(json, "nullCount", stats, c -> c.nullCount() < 0 ? null : (Object) c.nullCount());
        section(json, NAN_COUNT, stats, c -> isFloating(c.max()) && !c.mayHaveNaN() ? 0 : null);
        if (!stats.tightBounds()) {
            json.put("tightBounds", false);
        }
        return Json.write(json);
    }

    static String widen(@Nullable String json, long rowCount) {
        try {
            return Json.print(
                    out -> {
                        out.writeStartObject();
                        out.writeNumberField("numRecords", rowCount);
                        if (json != null) {
                            copyColumnStats(json, out);
                        }
                        out.writeBooleanField("tightBounds", false);
                        out.writeEndObject();
                    });
        } catch (IllegalArgumentException malformed) {
            return widen(null, rowCount);
        }
    }

    /** Numbers are copied as text, because parsing one could round it. */
    private static void copyColumnStats(String json, JsonGenerator out) throws IOException {
        try (JsonParser in = Json.factory().createParser(json)) {
            in.nextToken();
            for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
                if (in.nextToken() != JsonToken.START_OBJECT) {
                    in.skipChildren();
                    continue;
                }
                int start = (int) in.currentTokenLocation().getCharOffset();
                int end = (int) in.skipChildren().currentLocation().getCharOffset();
                out.writeFieldName(name);
                out.writeRawValue(json.substring(start, end));
            }
        }
    }

    @SuppressWarnings("unchecked")
    private static void section(
            Map<String, Object> json, String name, FileStats stats, Statistic statistic) {
        Function<String, Object> newObject = key -> new LinkedHashMap<String, Object>();
        for (Map.Entry<List<String>, ColumnStats> column : stats.columns().entrySet()) {
            Object value = statistic.of(column.getValue());
            if (value != null) {
                Map<String, Object> parent = json;
                String key = name;
                for (String child : column.getKey()) {
                    parent = (Map<String, Object>) parent.computeIfAbsent(key, newObject);
                    key = child;
                }
                parent.put(key, value);
            }
        }
    }

    private static @Nullable Object bound(@Nullable Object value, int length, boolean upper) {
        if (value instanceof String text) {
            if (text.codePointCount(0, text.length()) <= length) {
                return text;
            }
            String prefix = text.substring(0, text.offsetByCodePoints(0, length));
            return upper ? Values.abovePrefix(prefix) : prefix;
        }
        if (value instanceof Number number) {
            return Double.isFinite(number.doubleValue()) ? number : null;
        }
        if (value instanceof LocalDate date) {
            return isPortable(date) ? date.toString() : null;
        }
        if (value instanceof LocalDateTime time) {
            return isPortable(time.toLocalDate()) ? TIME.format(time) : null;
        }
        if (value instanceof Instant instant) {
            LocalDateTime time = LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
            return isPortable(time.toLocalDate()) ? TIME.format(time) + 'Z' : null;
        }
        return null;
    }

    private static boolean isFloating(@Nullable Object value) {
        return value instanceof Float || value instanceof Double;
    }

    /** Other readers fail on a year that does not have four digits. */
    private static boolean isPortable(LocalDate date) {
        return date.getYear() >= 1 && date.getYear() <= 9999;
    }

    private interface Statistic {
        @Nullable Object of(ColumnStats column);
    }
}
