package io.deltaj.flink.data.key;

import io.deltaj.flink.data.type.ColumnReference;
import io.deltaj.flink.data.type.StoredProperty;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.json.Json;
import io.deltaj.log.json.JsonFields;
import io.deltaj.log.schema.StructField;

import org.apache.flink.annotation.Internal;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A primary key as a table keeps it in its properties. The JSON refers to columns by their physical
 * names, so the key follows a column that another engine renames.
 *
 * @param name the name of the constraint
 * @param key the columns under their current names; empty if the key {@linkplain #isBroken broke}
 */
@Internal
public record StoredKey(String name, PrimaryKey key) {
    public static final String PROPERTY = "deltaj.primary-key";

    /** The cause and the remedy of an error about a table whose key {@link #isBroken}. */
    public static final String BROKEN =
            "a column of its primary key was dropped or made nullable. In a deltaj catalog, run ALTER TABLE with ADD PRIMARY KEY, or with RESET ('%s') to append from now on."
                    .formatted(PROPERTY);

    /** Returns the table's key, if it stores one. */
    public static Optional<StoredKey> read(Object table, Metadata metadata) {
        return StoredProperty.read(
                table.toString(), metadata, PROPERTY, json -> parse(json, metadata));
    }

    /** Returns whether another engine has dropped a column of the key, or made one nullable. */
    public boolean isBroken() {
        return key.isEmpty();
    }

    /** Returns the value of {@link #PROPERTY} for a table that has the key's columns. */
    public String toJson(Metadata table) {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("version", StoredProperty.VERSION);
        json.put(
                "columns",
                key.columns().stream().map(c -> ColumnReference.to(table, c).toJson()).toList());
        json.put("name", name);
        return Json.write(json);
    }

    private static StoredKey parse(JsonFields json, Metadata metadata) {
        List<String> columns = new ArrayList<>();
        for (JsonFields column : json.objects("columns")) {
            Optional<StructField> field =
                    ColumnReference.fromJson(column)
                            .find(metadata)
                            .map(ColumnReference.Target::field);
            if (field.isEmpty() || field.get().nullable()) {
                return new StoredKey(json.text("name"), PrimaryKey.NONE);
            }
            columns.add(field.get().name());
        }
        return new StoredKey(json.text("name"), new PrimaryKey(columns));
    }
}
