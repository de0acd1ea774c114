package io.deltaj.flink.offset;

import io.deltaj.flink.offset.FilePosition.Part;
import io.deltaj.log.json.Json;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * A cursor and the id of its table, in the JSON form that consumers store and users pass from one
 * job to the next.
 *
 * @param notBefore commits before this time are skipped. It is set if the read's start time was
 *     later than the newest commit
 */
@Internal
public record StoredOffset(String tableId, ReadCursor cursor, long notBefore)
        implements Serializable {
    public static final long ANY_TIME = Long.MIN_VALUE;

    /** The longest JSON text that is parsed, in characters. */
    static final int MAX_LENGTH = 64 << 10;

    public StoredOffset(String tableId, ReadCursor cursor) {
        this(tableId, cursor, ANY_TIME);
    }

    public String toJson() {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("tableId", tableId);
        json.put("phase", text(cursor.phase()));
        json.put("version", cursor.version());
        FilePosition position = cursor.position();
        if (position != null) {
            Map<String, Object> inner = new LinkedHashMap<>();
            inner.put("part", text(position.part()));
            if (position.part() == Part.KEYS) {
                inner.put("key", position.path());
                inner.put("hash", position.firstByte());
            } else {
                inner.put("time", position.time());
                inner.put("path", position.path());
                inner.put("byte", position.firstByte());
            }
            inner.put("row", position.firstRow());
            json.put("position", inner);
        }
        if (notBefore != ANY_TIME) {
            json.put("notBefore", notBefore);
        }
        return Json.write(json);
    }

    /** Throws an {@link IllegalArgumentException} that says what is wrong with the text. */
    public static StoredOffset fromJson(String text) {
        try {
            if (text.length() > MAX_LENGTH) {
                throw new IllegalArgumentException("it has over " + MAX_LENGTH + " characters");
            }
            Map<String, Object> json = Json.parseObject(text);
            allowOnly(json, List.of("tableId", "phase", "version", "position", "notBefore"));
            String tableId = string(json, "tableId");
            ReadCursor cursor =
                    new ReadCursor(
                            constant(json, "phase", ReadCursor.Phase.values()),
                            nonNegativeLong(json, "version"),
                            null);
            Object position = json.get("position");
            return new StoredOffset(
                    tableId,
                    position == null ? cursor : cursor.at(position(cursor, position)),
                    json.containsKey("notBefore") ? nonNegativeLong(json, "notBefore") : ANY_TIME);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "The text is not an offset: %s. An offset is JSON such as %s."
                            .formatted(
                                    e.getMessage(),
                                    new StoredOffset("...", ReadCursor.commit(7)).toJson()));
        }
    }

    private static FilePosition position(ReadCursor cursor, Object value) {
        if (!(value instanceof Map<?, ?> json)) {
            throw new IllegalArgumentException("`position` must be an object");
        }
        Part[] parts = cursor.inSnapshot() ? new Part[] {Part.ROWS} : Part.values();
        if (text(Part.KEYS).equals(json.get("part")) && !cursor.inSnapshot()) {
            allowOnly(json, List.of("part", "key", "hash", "row"));
            return FilePosition.amongKeys(
                    string(json, "key"),
                    nonNegativeLong(json, "hash"),
                    nonNegativeLong(json, "row"));
        }
        allowOnly(json, List.of("part", "time", "path", "byte", "row"));
        if (!(json.get("time") instanceof Long time)) {
            throw new IllegalArgumentException("`time` must be a whole number");
        }
        return new FilePosition(
                constant(json, "part", parts),
                time,
                string(json, "path"),
                nonNegativeLong(json, "byte"),
                nonNegativeLong(json, "row"));
    }

    // Unknown fields are refused, because ignoring one could resume the read in the wrong place.
    private static void allowOnly(Map<?, ?> json, List<String> names) {
        for (Object name : json.keySet()) {
            if (!names.contains(String.valueOf(name))) {
                throw new IllegalArgumentException("`%s` is none of %s".formatted(name, names));
            }
        }
    }

    private static String string(Map<?, ?> json, String name) {
        if (json.get(name) instanceof String text && !text.isEmpty()) {
            return text;
        }
        throw new IllegalArgumentException("`" + name + "` must be given as text");
    }

    private static long nonNegativeLong(Map<?, ?> json, String name) {
        if (json.get(name) instanceof Long number && number >= 0 && number < Long.MAX_VALUE) {
            return number;
        }
        throw new IllegalArgumentException("`" + name + "` must be a whole number of 0 or more");
    }

    private static <E extends Enum<E>> E constant(Map<?, ?> json, String name, E[] allowed) {
        for (E constant : allowed) {
            if (text(constant).equals(json.get(name))) {
                return constant;
            }
        }
        throw new IllegalArgumentException(
                "`%s` must be one of %s"
                        .formatted(name, Arrays.stream(allowed).map(StoredOffset::text).toList()));
    }

    private static String text(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
