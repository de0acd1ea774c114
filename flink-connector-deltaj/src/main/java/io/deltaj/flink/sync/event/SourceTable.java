package io.deltaj.flink.sync.event;

import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The name of a table in the database that is mirrored. It is plain text, without quotes.
 *
 * @param db null if the source does not tell it
 * @param schema null if the source has no schemas, as in MySQL
 */
@PublicEvolving
public record SourceTable(@Nullable String db, @Nullable String schema, String table)
        implements Serializable {
    public SourceTable {
        Objects.requireNonNull(table, "The name of a source table is null.");
        db = db == null || db.isEmpty() ? null : db;
        schema = schema == null || schema.isEmpty() ? null : schema;
    }

    public static SourceTable of(String db, String table) {
        return new SourceTable(db, null, table);
    }

    public static SourceTable of(String db, String schema, String table) {
        return new SourceTable(db, schema, table);
    }

    /** Returns the parts joined by dots, which is what {@code sync.include} is matched against. */
    @Override
    public String toString() {
        return Stream.of(db, schema, table)
                .filter(Objects::nonNull)
                .collect(Collectors.joining("."));
    }
}
