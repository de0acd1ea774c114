package io.deltaj.flink.sync.debezium;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The schema of a message. It is interpreted once, for its first row. */
final class ConnectSchema {
    private final byte[] json;
    private @Nullable DeclaredColumns columns;
    private @Nullable DeclaredColumns asKey;
    private @Nullable String name;

    ConnectSchema(byte[] json) {
        this.json = json;
    }

    boolean isWrittenAs(byte[] bytes, int from, int to) {
        return Arrays.equals(json, 0, json.length, bytes, from, to);
    }

    /** Returns the empty text if it has none. */
    String name() {
        if (name == null) {
            name =
                    ConnectTypes.nameOf(
                            (Map<?, ?>)
                                    Objects.requireNonNull(JsonTree.read(json, 0, json.length)));
        }
        return name;
    }

    /** Returns the columns of a key. */
    DeclaredColumns keyColumns(List<String> key) {
        if (asKey == null || !asKey.key().equals(key)) {
            Map<String, Map<?, ?>> fields = fieldsOf(JsonTree.read(json, 0, json.length));
            fields.keySet().retainAll(key);
            asKey = new DeclaredColumns(fields, key, null);
        }
        return asKey;
    }

    /** Returns the columns of a change event's {@code before} and {@code after}. */
    DeclaredColumns columns(List<String> key, SourceBlock source) {
        if (columns == null || !columns.key().equals(key)) {
            columns = new DeclaredColumns(rowFields(), key, source);
        }
        return columns;
    }

    private Map<String, Map<?, ?>> rowFields() {
        Map<String, Map<?, ?>> parts = fieldsOf(JsonTree.read(json, 0, json.length));
        return fieldsOf(parts.getOrDefault("after", parts.get("before")));
    }

    /** Returns the schemas of a struct's fields by name. */
    static Map<String, Map<?, ?>> fieldsOf(@Nullable Object struct) {
        if (!(struct instanceof Map<?, ?> schema)
                || !(schema.get("fields") instanceof List<?> declared)
                || declared.isEmpty()) {
            throw BadEvent.malformed("the event's schema lacks the fields of a row");
        }
        EventColumns.checkCount(declared.size());
        Map<String, Map<?, ?>> fields = new LinkedHashMap<>();
        for (Object entry : declared) {
            if (!(entry instanceof Map<?, ?> field)
                    || !(field.get("field") instanceof String name)
                    || fields.put(EventColumns.checkName(name), field) != null) {
                throw BadEvent.malformed(
                        "the event's schema has a field without a name of its own");
            }
        }
        return fields;
    }
}
