package io.deltaj.log.schema;

import io.deltaj.common.Internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Visits the fields of a schema at every depth. A path passes through an array as {@code element},
 * and through a map as {@code key} or {@code value}.
 */
@Internal
public final class FieldWalker {
    private FieldWalker() {}

    /** Visits each field with its path, parents first. */
    public static void forEach(StructType schema, BiConsumer<List<String>, StructField> visitor) {
        visit(schema, List.of(), visitor);
    }

    private static void visit(
            DataType type, List<String> path, BiConsumer<List<String>, StructField> visitor) {
        if (type instanceof StructType struct) {
            for (StructField field : struct.fields()) {
                List<String> fieldPath = child(path, field.name());
                visitor.accept(fieldPath, field);
                visit(field.type(), fieldPath, visitor);
            }
        } else if (type instanceof ArrayType array) {
            visit(array.elementType(), child(path, "element"), visitor);
        } else if (type instanceof MapType map) {
            visit(map.keyType(), child(path, "key"), visitor);
            visit(map.valueType(), child(path, "value"), visitor);
        }
    }

    /** Returns the paths of the fields that pass a test, parents first. */
    static List<List<String>> paths(StructType schema, Predicate<StructField> test) {
        List<List<String>> found = new ArrayList<>();
        forEach(
                schema,
                (path, field) -> {
                    if (test.test(field)) {
                        found.add(path);
                    }
                });
        return found;
    }

    /** Returns the path of the first field that passes a test. */
    public static Optional<List<String>> first(StructType schema, Predicate<StructField> test) {
        return paths(schema, test).stream().findFirst();
    }

    /** Returns the path of the first field whose metadata has a key. */
    public static Optional<List<String>> firstWithKey(StructType schema, String key) {
        return first(schema, field -> field.metadata().containsKey(key));
    }

    /** Returns whether a type, or any type inside it, passes a test. */
    public static boolean anyType(DataType type, Predicate<DataType> test) {
        if (test.test(type)) {
            return true;
        } else if (type instanceof StructType struct) {
            return struct.fields().stream().anyMatch(field -> anyType(field.type(), test));
        } else if (type instanceof ArrayType array) {
            return anyType(array.elementType(), test);
        }
        return type instanceof MapType map
                && (anyType(map.keyType(), test) || anyType(map.valueType(), test));
    }

    /** Replaces each field, parents first, except those inside a user-defined type. */
    public static StructType transform(StructType schema, UnaryOperator<StructField> change) {
        List<StructField> fields = new ArrayList<>(schema.size());
        for (StructField field : schema.fields()) {
            fields.add(transform(field, change));
        }
        return new StructType(fields);
    }

    /** Replaces a field and its nested fields. */
    static StructField transform(StructField field, UnaryOperator<StructField> change) {
        if (UserDefinedTypes.isInside(field)) {
            return field;
        }
        StructField changed = change.apply(field);
        return changed.withType(transformInside(changed.type(), change));
    }

    private static DataType transformInside(DataType type, UnaryOperator<StructField> change) {
        if (type instanceof StructType struct) {
            return transform(struct, change);
        } else if (type instanceof ArrayType array) {
            return new ArrayType(
                    transformInside(array.elementType(), change), array.containsNull());
        } else if (type instanceof MapType map) {
            return new MapType(
                    transformInside(map.keyType(), change),
                    transformInside(map.valueType(), change),
                    map.valueContainsNull());
        }
        return type;
    }

    /** Makes array elements and map values nullable. The fields of nested structs are unchanged. */
    public static DataType withNullableParts(DataType type) {
        if (type instanceof ArrayType array) {
            return new ArrayType(withNullableParts(array.elementType()), true);
        } else if (type instanceof MapType map) {
            return new MapType(
                    withNullableParts(map.keyType()), withNullableParts(map.valueType()), true);
        }
        return type;
    }

    /** Folds letter case, so that names that {@link String#equalsIgnoreCase} matches are equal. */
    public static String fold(String name) {
        StringBuilder folded = new StringBuilder(name.length());
        name.codePoints()
                .map(letter -> Character.toLowerCase(Character.toUpperCase(letter)))
                .forEach(folded::appendCodePoint);
        return folded.toString();
    }

    /** Applies {@link #fold} to each name of a path. */
    public static List<String> foldPath(List<String> path) {
        return path.stream().map(FieldWalker::fold).toList();
    }

    public static List<String> child(List<String> path, String name) {
        List<String> longer = new ArrayList<>(path.size() + 1);
        longer.addAll(path);
        longer.add(name);
        return longer;
    }

    /** Returns a path as error messages show it. */
    public static String display(List<String> path) {
        return "`" + String.join(".", path) + "`";
    }
}
