package io.deltaj.log.schema;

import io.deltaj.common.Internal;
import io.deltaj.log.json.Json;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads and writes a table's {@code schemaString}. Malformed text throws {@link
 * IllegalArgumentException}; the caller adds the table's name to the message.
 */
@Internal
public final class SchemaJson {
    /** How deeply structs, arrays and maps may nest. */
    public static final int MAX_DEPTH = 100;

    private static final Pattern DECIMAL =
            Pattern.compile("decimal\\(\\s*(\\d{1,4})\\s*,\\s*(-?\\d{1,4})\\s*\\)");

    private SchemaJson() {}

    public static StructType parse(String json) {
        if (parseType(json) instanceof StructType schema) {
            return schema;
        }
        throw new IllegalArgumentException("The schema is not a struct.");
    }

    /** Parses the JSON of any type, as {@link #toJson} writes it. */
    public static DataType parseType(String json) {
        return type(Json.parse(json));
    }

    static DataType type(@Nullable Object json) {
        return type(json, new Context(0, "", new LinkedHashMap<>(), false));
    }

    /**
     * The position in the schema of the type that is being parsed.
     *
     * @param path the steps through arrays and maps from the enclosing field
     * @param annotations collects the enclosing field's {@link UserDefinedTypes} annotations, keyed
     *     by path
     */
    private record Context(
            int depth, String path, Map<String, Object> annotations, boolean inUserType) {
        Context below(String step) {
            return new Context(depth + 1, path + '.' + step, annotations, inUserType);
        }
    }

    public static String toJson(DataType type) {
        if (nestsDeeper(type, MAX_DEPTH)) {
            throw tooDeep();
        }
        return Json.write(plain(type, "", Map.of()));
    }

    /**
     * Returns whether a type nests more than {@code levels} deep. It recurses no deeper, so it
     * cannot overflow the stack.
     */
    static boolean nestsDeeper(DataType type, int levels) {
        if (levels < 0) {
            return true;
        } else if (type instanceof StructType struct) {
            return struct.fields().stream()
                    .anyMatch(field -> nestsDeeper(field.type(), levels - 1));
        } else if (type instanceof ArrayType array) {
            return nestsDeeper(array.elementType(), levels - 1);
        }
        return type instanceof MapType map
                && (nestsDeeper(map.keyType(), levels - 1)
                        || nestsDeeper(map.valueType(), levels - 1));
    }

    /** Returns a field's JSON form as maps, lists and scalars. */
    public static Map<String, Object> plain(StructField field) {
        if (UserDefinedTypes.isChanged(field)) {
            throw new IllegalArgumentException(
                    "The column `%s` has a user-defined type of Spark, which cannot be changed. Add another column instead."
                            .formatted(field.name()));
        }
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("name", field.name());
        json.put("type", plain(field.type(), "", UserDefinedTypes.annotations(field)));
        json.put("nullable", field.nullable());
        json.put("metadata", UserDefinedTypes.storedMetadata(field));
        return json;
    }

    private static Object plain(DataType type, String path, Map<?, ?> annotations) {
        Object annotation = annotations.get(path);
        if (annotation != null) {
            return annotation;
        }
        Map<String, Object> json = new LinkedHashMap<>();
        if (type instanceof StructType struct) {
            json.put("type", "struct");
            json.put("fields", struct.fields().stream().map(SchemaJson::plain).toList());
        } else if (type instanceof ArrayType array) {
            json.put("type", "array");
            json.put("elementType", plain(array.elementType(), path + ".element", annotations));
            json.put("containsNull", array.containsNull());
        } else if (type instanceof MapType map) {
            json.put("type", "map");
            json.put("keyType", plain(map.keyType(), path + ".key", annotations));
            json.put("valueType", plain(map.valueType(), path + ".value", annotations));
            json.put("valueContainsNull", map.valueContainsNull());
        } else {
            return type.toString();
        }
        return json;
    }

    /** Returns the non-nested type with this name, such as {@code decimal(10,2)}. */
    static DataType named(String name) {
        for (PrimitiveType type : PrimitiveType.values()) {
            if (type.toString().equals(name)) {
                return type;
            }
        }
        Matcher decimal = DECIMAL.matcher(name);
        if (decimal.matches()) {
            return new DecimalType(
                    Integer.parseInt(decimal.group(1)), Integer.parseInt(decimal.group(2)));
        }
        Optional<IntervalType> interval = IntervalType.named(name);
        if (interval.isPresent()) {
            return interval.get();
        }
        // Spellings of older Spark releases.
        return switch (name) {
            case "decimal" -> new DecimalType(10, 0);
            case "null" -> PrimitiveType.VOID;
            default -> throw unsupported(name);
        };
    }

    private static DataType type(@Nullable Object json, Context context) {
        if (context.depth > MAX_DEPTH) {
            throw tooDeep();
        }
        if (json instanceof String name) {
            DataType named = named(name);
            if (named instanceof IntervalType
                    && !context.inUserType
                    && !name.equals(named.toString())) {
                context.annotations.put(context.path, name);
            }
            return named;
        }
        if (!(json instanceof Map<?, ?> object)) {
            throw new IllegalArgumentException("The schema lacks a type where one belongs.");
        }
        String kind = member(object, "type", String.class);
        return switch (kind) {
            case "struct" -> struct(member(object, "fields", List.class), context);
            case "array" ->
                    new ArrayType(
                            type(object.get("elementType"), context.below("element")),
                            member(object, "containsNull", Boolean.class));
            case "map" ->
                    new MapType(
                            type(object.get("keyType"), context.below("key")),
                            type(object.get("valueType"), context.below("value")),
                            member(object, "valueContainsNull", Boolean.class));
            case "udt" -> {
                if (!context.inUserType) {
                    context.annotations.put(context.path, object);
                }
                yield type(
                        object.get(UserDefinedTypes.STORED_TYPE),
                        new Context(context.depth + 1, context.path, context.annotations, true));
            }
            default -> throw unsupported(kind);
        };
    }

    private static StructType struct(List<?> json, Context context) {
        List<StructField> fields = new ArrayList<>();
        for (Object item : json) {
            if (!(item instanceof Map<?, ?> field)) {
                throw new IllegalArgumentException("A field of the schema is not a JSON object.");
            }
            Map<String, Object> metadata = new LinkedHashMap<>();
            if (field.get("metadata") instanceof Map<?, ?> entries) {
                entries.forEach((key, value) -> metadata.put(String.valueOf(key), value));
            }
            Context own =
                    new Context(context.depth + 1, "", new LinkedHashMap<>(), context.inUserType);
            String name = member(field, "name", String.class);
            DataType type = type(field.get("type"), own);
            metadata.remove(UserDefinedTypes.ANNOTATIONS);
            metadata.remove(UserDefinedTypes.INSIDE);
            if (context.inUserType) {
                metadata.put(UserDefinedTypes.INSIDE, true);
            } else if (!own.annotations.isEmpty()) {
                metadata.put(UserDefinedTypes.ANNOTATIONS, own.annotations);
            }
            fields.add(
                    new StructField(
                            name, type, member(field, "nullable", Boolean.class), metadata));
        }
        return new StructType(fields);
    }

    private static <T> T member(Map<?, ?> object, String name, Class<T> type) {
        Object value = object.get(name);
        if (value == null || !type.isInstance(value)) {
            throw new IllegalArgumentException(
                    "In the schema, \"" + name + "\" is missing or of the wrong kind.");
        }
        return type.cast(value);
    }

    private static IllegalArgumentException tooDeep() {
        return new IllegalArgumentException(
                "The schema nests deeper than the limit of " + MAX_DEPTH + " levels. Flatten it.");
    }

    private static IllegalArgumentException unsupported(String name) {
        return new IllegalArgumentException(
                "The schema has the type '" + name + "', which deltaj does not support.");
    }
}
