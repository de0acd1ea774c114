package io.deltaj.log.feature;

import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.ArrayType;
import io.deltaj.log.schema.DataType;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.FieldWalker;
import io.deltaj.log.schema.MapType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.TableColumns;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Keeps the change feed correct across a commit that replaces both rows and schema. Spark reads the
 * removed files under the new schema, so a column that got a new physical name would be null in
 * every deleted row.
 */
@Internal
public final class ChangeFeedColumns {
    private ChangeFeedColumns() {}

    /** Gives each field the id and physical name of the earlier field with its name and type. */
    static StructType keepMapping(StructType earlier, StructType schema) {
        return new StructType(
                schema.fields().stream()
                        .map(
                                field ->
                                        earlier.find(field.name())
                                                .filter(old -> isAlike(old.type(), field.type()))
                                                .map(old -> keepMapping(old, field))
                                                .orElse(field))
                        .toList());
    }

    private static StructField keepMapping(StructField old, StructField field) {
        StructField kept = field.withType(keepMappingInside(old.type(), field.type()));
        for (String key : List.of(FieldKeys.COLUMN_ID, FieldKeys.PHYSICAL_NAME)) {
            Object value = old.metadata().get(key);
            kept = value == null ? kept : kept.withMetadata(key, value);
        }
        return kept;
    }

    private static DataType keepMappingInside(DataType old, DataType type) {
        if (old instanceof StructType was && type instanceof StructType struct) {
            return keepMapping(was, struct);
        } else if (old instanceof ArrayType was && type instanceof ArrayType array) {
            return new ArrayType(
                    keepMappingInside(was.elementType(), array.elementType()),
                    array.containsNull());
        } else if (old instanceof MapType was && type instanceof MapType map) {
            return new MapType(
                    keepMappingInside(was.keyType(), map.keyType()),
                    keepMappingInside(was.valueType(), map.valueType()),
                    map.valueContainsNull());
        }
        return type;
    }

    /**
     * Compares types, ignoring nullability and the fields of structs, which the caller matches by
     * name.
     */
    private static boolean isAlike(DataType old, DataType type) {
        if (old instanceof ArrayType was && type instanceof ArrayType array) {
            return isAlike(was.elementType(), array.elementType());
        } else if (old instanceof MapType was && type instanceof MapType map) {
            return isAlike(was.keyType(), map.keyType())
                    && isAlike(was.valueType(), map.valueType());
        }
        return old.equals(type) || (old instanceof StructType && type instanceof StructType);
    }

    /**
     * Refuses a commit that removes rows and changes a column's physical name while the change feed
     * is on.
     */
    public static void check(String table, Metadata before, Metadata after) {
        if (!TableProperty.CHANGE_DATA_FEED.get(after)) {
            return;
        }
        TableColumns from = before.columns();
        TableColumns to = after.columns();
        Map<String, String> stored = new HashMap<>();
        FieldWalker.forEach(
                before.schema(), (path, field) -> stored.put(key(path), from.physicalName(field)));
        FieldWalker.forEach(
                after.schema(),
                (path, field) -> {
                    String old = stored.get(key(path));
                    if (old != null && !old.equalsIgnoreCase(to.physicalName(field))) {
                        throw TableError.of(
                                        table,
                                        "cannot replace its rows and give %s another type or column mapping while the change feed is on: Spark's feed would show nulls for the deleted rows",
                                        FieldWalker.display(path))
                                .remedy(
                                        "Replace it with '%s' = 'false', and turn the feed on afterwards",
                                        TableProperty.CHANGE_DATA_FEED);
                    }
                });
    }

    private static String key(List<String> path) {
        return FieldWalker.fold(FieldWalker.display(path));
    }
}
