package io.deltaj.log.json;

import io.deltaj.common.Internal;

import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Typed access to a parsed JSON object. A missing required field, or a field of the wrong type,
 * throws an {@link IllegalArgumentException} that names the field.
 */
@Internal
public record JsonFields(Map<?, ?> values) {

    public static JsonFields parse(String text) {
        return new JsonFields(Json.parseObject(text));
    }

    public static <T> T required(@Nullable T value, String name) {
        if (value == null) {
            throw new IllegalArgumentException("the field '" + name + "' is missing");
        }
        return value;
    }

    public static IllegalArgumentException wrongType(String name) {
        return new IllegalArgumentException("the field '" + name + "' has the wrong type");
    }

    public String text(String name) {
        return required(optionalText(name), name);
    }

    public @Nullable String optionalText(String name) {
        return cast(values.get(name), String.class, name);
    }

    public long number(String name) {
        return required(optionalNumber(name), name);
    }

    public int smallNumber(String name) {
        long number = number(name);
        if (number != (int) number) {
            throw wrongType(name);
        }
        return (int) number;
    }

    public @Nullable Long optionalNumber(String name) {
        return cast(values.get(name), Long.class, name);
    }

    /** An absent flag is false. */
    public boolean flag(String name) {
        return Boolean.TRUE.equals(cast(values.get(name), Boolean.class, name));
    }

    public JsonFields object(String name) {
        return required(optionalObject(name), name);
    }

    public @Nullable JsonFields optionalObject(String name) {
        Map<?, ?> object = cast(values.get(name), Map.class, name);
        return object == null ? null : new JsonFields(object);
    }

    /** An absent array is empty. */
    public List<String> texts(String name) {
        return elements(name, String.class);
    }

    /** An absent array is empty. */
    public List<JsonFields> objects(String name) {
        return elements(name, Map.class).stream().map(object -> new JsonFields(object)).toList();
    }

    /**
     * An absent map is empty. Values other than strings become their JSON text, and nulls stay
     * null.
     */
    public Map<String, String> textMap(String name) {
        Map<String, String> texts = new LinkedHashMap<>();
        JsonFields object = optionalObject(name);
        if (object != null) {
            for (Map.Entry<?, ?> entry : object.values.entrySet()) {
                Object value = entry.getValue();
                texts.put(
                        String.valueOf(entry.getKey()),
                        value == null || value instanceof String
                                ? (String) value
                                : Json.write(value));
            }
        }
        return texts;
    }

    private <T> List<T> elements(String name, Class<T> type) {
        List<?> array = cast(values.get(name), List.class, name);
        return array == null
                ? List.of()
                : array.stream().map(item -> required(cast(item, type, name), name)).toList();
    }

    private static <T> @Nullable T cast(@Nullable Object value, Class<T> type, String name) {
        if (value != null && !type.isInstance(value)) {
            throw wrongType(name);
        }
        return type.cast(value);
    }
}
