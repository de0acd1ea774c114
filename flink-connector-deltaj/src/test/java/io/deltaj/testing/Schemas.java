package io.deltaj.testing;

import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.log.schema.StructType;
import io.deltaj.storage.Location;

/** Delta schemas from short text. */
public final class Schemas {
    private Schemas() {}

    /** Parses columns in Flink's syntax, such as {@code id BIGINT NOT NULL, tags ARRAY<STRING>}. */
    public static StructType of(String columns) {
        return TypeMapping.toDelta(Location.parse("/t"), TestTables.rowType(columns));
    }
}
