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
 * Spark's user-defined types, such as its ML vectors. A parsed schema has the type that the files
 * hold. The annotation waits in the metadata of the enclosing field, so it follows that field
 * through every edit, and {@link SchemaJson} writes it back as it was read. Neither key reaches the
 * log. The name of a narrow interval type, such as {@code interval hour}, is kept in the same way.
 */
@Internal
public final class UserTypes {
    /** Maps a path of {@code .element}, {@code .key} and {@code .value} steps to an annotation. */
    static final String ANNOTATIONS = "deltaj.userTypes";

    /** Marks the fields inside such a type. Its class defines them, so they get no column ids. */
    static final String INSIDE = "deltaj.insideUserType";

    static final String STORED_TYPE = "sqlType";

    private UserTypes() {}

    /** Tells whether a field's own type is user-defined. */
    public static boolean isUserType(StructField field) {
        return annotations(field).get("") instanceof Map;
    }

    static boolean isInside(StructField field) {
        return field.metadata().containsKey(INSIDE);
    }

    static Map<?, ?> annotations(StructField field) {
        return field.metadata().get(ANNOTATIONS) instanceof Map<?, ?> all ? all : Map.of();
    }

    /** Returns a field's metadata as the log has it. */
    static Map<String, Object> storedMetadata(StructField field) {
        Map<String, Object> metadata = new LinkedHashMap<>(field.metadata());
        metadata.keySet().removeAll(List.of(ANNOTATIONS, INSIDE));
        return metadata;
    }

    /** Returns an edited schema, or refuses it if the edit reaches into a user-defined type. */
    static StructType checkUnchanged(String table, StructType schema) {
        Optional<List<String>> changed = FieldWalker.first(schema, UserTypes::isChanged);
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

    /** Ignores NOT NULL, which Flink is not shown in a nullable struct. The annotation's stays. */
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
