package io.deltaj.e2e.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Postgres;
import io.deltaj.e2e.harness.Spark;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The definition of a table in the source. Its rows are known only to PostgreSQL. */
final class PostgresTable {
    final PostgresSchema schema;
    final String name;
    final boolean hasKey;

    /** All columns but {@code id}. */
    final Map<String, PostgresType> columns = new LinkedHashMap<>();

    /** The names that were dropped or renamed, with their Delta types. */
    final Map<String, String> formerColumns = new LinkedHashMap<>();

    PostgresType idType;
    boolean logsWholeRows;
    private int names;

    PostgresTable(PostgresSchema schema, String name, boolean hasKey, List<PostgresType> types) {
        this.schema = schema;
        this.name = name;
        this.hasKey = hasKey;
        idType = schema == PostgresSchema.BARE ? PostgresType.BIGINT : PostgresType.INT;
        types.forEach(type -> columns.put(newColumnName(), type));
    }

    /** Across partitions a key's new row can overtake the old one, and must bring all values. */
    boolean mayChangeKeys() {
        return hasKey && (logsWholeRows || schema != PostgresSchema.SPREAD);
    }

    String newColumnName() {
        return "c" + names++;
    }

    String createStatement() {
        List<String> parts = new ArrayList<>();
        parts.add("id " + idType.name() + (hasKey ? " PRIMARY KEY" : ""));
        columns.forEach((column, type) -> parts.add(column + " " + type.name()));
        return "CREATE TABLE %s (%s)".formatted(this, String.join(", ", parts));
    }

    /**
     * Has Spark read both the source, over JDBC, and the mirror.
     *
     * @param ownColumns the columns that only the mirror was given, with their types
     */
    void assertMirrored(Postgres postgres, Mirror mirror, Map<String, String> ownColumns) {
        Map<String, PostgresType> all = new LinkedHashMap<>(Map.of("id", idType));
        all.putAll(columns);
        Map<String, String> types = new LinkedHashMap<>(formerColumns);
        types.putAll(ownColumns);
        all.forEach((column, type) -> types.put(column, type.delta()));
        String table = mirror.table(schema.toString(), name);
        SparkChecks.assertTypes(table, types);

        Spark.sql(
                "CREATE OR REPLACE TEMPORARY VIEW source USING jdbc OPTIONS (url '%s', driver"
                        + " 'org.postgresql.Driver', preferTimestampNTZ 'true', query \"SELECT %s FROM %s\")",
                postgres.url(),
                all.entrySet().stream()
                        .map(c -> c.getValue().read().formatted(c.getKey()) + " AS " + c.getKey())
                        .collect(Collectors.joining(", ")),
                this);
        assertThat(postgres.query("SELECT 1 FROM " + this)).isNotEmpty();
        SparkChecks.assertSameRows(table, "source", List.copyOf(all.keySet()));
    }

    @Override
    public String toString() {
        return schema + "." + name;
    }
}
