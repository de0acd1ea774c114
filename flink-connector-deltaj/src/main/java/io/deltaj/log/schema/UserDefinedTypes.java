package io.deltaj.log.schema;

import io.deltaj.common.Internal;
import io.deltaj.common.TableError;

import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Spark's user-defined types, such as its ML vectors. A parsed schema shows the underlying SQL
 * type, which is what the data files hold. The type's original JSON (its annotation) is kept in the
 * metadata of the enclosing field, so it survives every edit of the schema, and {@link SchemaJson}
 * writes it back unchanged. The two metadata keys below are never written to the log. The name of a
 * narrow interval type, such as {@code interval hour}, is kept in the same way.
 */
@Internal
public final class UserDefinedTypes {
    /** Maps a path of {@code .element}, {@code .key} and {@code .value} steps to an annotation. */
    static final String ANNOTATIONS = "deltaj.userTypes";

    /**
     * Marks the fields inside a user-defined type. They get no column ids, because the type's class
     * defines them.
     */
    static final String INSIDE = "deltaj.insideUserType";

    static final String STORED_TYPE = "sqlType";

    private UserDefinedTypes() {}

    /** Returns whether a field's own type is user-defined. */
    public static boolean isUserType(StructField field) {
        return annotations(field).get("") instanceof Map;
    }

    static boolean isInside(StructField field) {
        return field.metadata().containsKey(INSIDE);
    }

    static Map<?, ?> annotations(StructField field) {
        return field.metadata().get(ANNOTATIONS) instanceof Map<?, ?> all ? all : Map.of();
    }

    /** Returns a field's metadata without the two in-memory keys. */
    static Map<String, Object> storedMetadata(StructField field) {
        Map<String, Object> metadata = new LinkedHashMap<>(field.metadata());
        metadata.keySet().removeAll(List.of(ANNOTATIONS, INSIDE));
        return metadata;
    }

    /** Returns the edited schema, or throws if the edit changed a user-defined type. */
    static StructType checkUnchanged(String table, StructType schema) {
        Optional<List<String>> changed = FieldWalker.first(schema, UserDefinedTypes::isChanged);
        if (changed.isPresent()) {
            throw TableError.of(
                            table,
                            "cannot change the type of column %s or the fields inside it, which a user-defined type of Spark defines",
                            FieldWalker.display(changed.get()))
                    .remedy("Add another column instead");
        }
        return schema;
    }

    static boolean isChanged(StructField field) {
        for (Map.Entry<?, ?> entry : annotations(field).entrySet()) {
            Object annotation = entry.getValue();
            DataType declared =
                    SchemaJson.type(
                            annotation instanceof Map<?, ?> user
                                    ? user.get(STORED_TYPE)
                                    : annotation);
            DataType type = typeAt(field.type(), (String) entry.getKey());
            if (type == null || !haveSameShape(declared, type)) {
                return true;
            }
        }
        return false;
    }

    private static @Nullable DataType typeAt(DataType type, String path) {
        if (type instanceof ArrayType array && path.startsWith(".element")) {
            return typeAt(array.elementType(), path.substring(".element".length()));
        } else if (type instanceof MapType map && path.startsWith(".key")) {
            return typeAt(map.keyType(), path.substring(".key".length()));
        } else if (type instanceof MapType map && path.startsWith(".value")) {
            return typeAt(map.valueType(), path.substring(".value".length()));
        }
        return path.isEmpty() ? type : null;
    }

    /**
     * Ignores nullability, because Flink sees the fields of a nullable struct as nullable. The
     * annotation keeps its own NOT NULLs.
     */
    private static boolean haveSameShape(DataType one, DataType other) {
        if (one instanceof StructType a && other instanceof StructType b) {
            boolean same = a.names().equals(b.names());
            for (int i = 0; same && i < a.size(); i++) {
                same =
                        haveSameShape(a.get(i).type(), b.get(i).type())
                                && Objects.equals(
                                        a.get(i).metadata().get(FieldKeys.COMMENT),
                                        b.get(i).metadata().get(FieldKeys.COMMENT));
            }
            return same;
        } else if (one instanceof ArrayType a && other instanceof ArrayType b) {
            return haveSameShape(a.elementType(), b.elementType());
        } else if (one instanceof MapType a && other instanceof MapType b) {
            return haveSameShape(a.keyType(), b.keyType())
                    && haveSameShape(a.valueType(), b.valueType());
        }
        return one.equals(other);
    }
}
