package io.deltaj.flink.data.key;

import io.deltaj.flink.data.type.ColumnReference;
import io.deltaj.flink.data.type.StoredProperty;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.json.JsonFields;
import io.deltaj.log.schema.StructField;

import org.apache.flink.annotation.Internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The primary key that a table keeps in its properties.
 *
 * @param name of the constraint
 * @param columns under their present names; none if the key does not {@linkplain #fits fit}
 */
@Internal
public record StoredKey(String name, List<String> columns) {
    public static final String PROPERTY = "deltaj.primary-key";

    /** Returns the key, if the table has one stored. */
    public static Optional<StoredKey> of(String table, Metadata metadata) {
        return StoredProperty.read(table, metadata, PROPERTY, json -> parse(json, metadata));
    }

    /** Is false once another engine has dropped a column of the key, or made it nullable. */
    public boolean fits() {
        return !columns.isEmpty();
    }

    private static StoredKey parse(JsonFields json, Metadata metadata) {
        List<String> columns = new ArrayList<>();
        for (JsonFields column : json.objects("columns")) {
            Optional<StructField> field =
                    ColumnReference.fromJson(column)
                            .find(metadata)
                            .map(ColumnReference.Target::field);
            if (field.isEmpty() || field.get().nullable()) {
                return new StoredKey(json.text("name"), List.of());
            }
            columns.add(field.get().name());
        }
        return new StoredKey(json.text("name"), List.copyOf(columns));
    }
}
