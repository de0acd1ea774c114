package io.deltaj.log.schema;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;

import java.util.ArrayList;
import java.util.List;

/**
 * Spark reads and writes the interval columns that a table has, but refuses to commit a schema with
 * one.
 */
@Internal
public final class IntervalColumns {
    private IntervalColumns() {}

    /** Refuses a schema that has more interval columns than the table had. */
    public static void checkNoneAdded(String table, StructType before, StructType after) {
        List<List<String>> had = paths(before);
        List<List<String>> added = paths(after);
        if (added.size() > had.size()) {
            added.removeAll(had);
            throw new DeltaException(
                    "Table %s cannot get the INTERVAL column %s: Spark could no longer alter the table. Store its length as a BIGINT."
                            .formatted(table, FieldWalker.display(added.get(0))));
        }
    }

    private static List<List<String>> paths(StructType schema) {
        List<List<String>> paths = new ArrayList<>();
        FieldWalker.forEach(
                schema,
                (path, field) -> {
                    if (holdsInterval(field.type())) {
                        paths.add(path);
                    }
                });
        return paths;
    }

    private static boolean holdsInterval(DataType type) {
        if (type instanceof ArrayType array) {
            return holdsInterval(array.elementType());
        } else if (type instanceof MapType map) {
            return holdsInterval(map.keyType()) || holdsInterval(map.valueType());
        }
        return type instanceof IntervalType;
    }
}
