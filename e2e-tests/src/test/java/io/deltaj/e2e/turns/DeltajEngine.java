package io.deltaj.e2e.turns;

import static java.util.stream.Collectors.joining;

import io.deltaj.e2e.harness.Spark;
import io.deltaj.e2e.turns.Awkward.Property;
import io.deltaj.e2e.turns.Model.Column;
import io.deltaj.testing.Sql;

import java.nio.file.Path;
import java.util.List;

/** Flink's SQL in batch mode, through deltaj's catalog. */
final class DeltajEngine extends Player {
    private final Sql flink;
    private final String name;

    DeltajEngine(Path warehouse, String name, List<String> statements) {
        super("deltaj", quote(name), statements);
        this.flink = Sql.batch(warehouse);
        this.name = name;
    }

    @Override
    List<String> execute(String statement) {
        if (statement.startsWith("SELECT")) {
            return Spark.lines(flink.collect(statement));
        }
        flink.run(statement);
        return List.of();
    }

    @Override
    String type(ColumnType type) {
        return type.flinkName;
    }

    @Override
    String string(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    /** Flink's planner fails on a constant FLOAT that is not finite, so hide that it is one. */
    @Override
    String uncast(ColumnType type, Object value) {
        return value instanceof Float number && !Float.isFinite(number)
                ? "CAST('" + number + "' AS DOUBLE) + RAND()"
                : super.uncast(type, value);
    }

    @Override
    String array(String elements) {
        return "ARRAY[" + elements + "]";
    }

    @Override
    String map(String keyAndValue) {
        return "MAP[" + keyAndValue + "]";
    }

    @Override
    String row(String fields) {
        return "ROW(" + fields + ")";
    }

    @Override
    boolean isNanGreatest() {
        return false;
    }

    @Override
    void create(Model model, List<Property> properties, String query) {
        String columns =
                model.columns.stream().map(this::declare).collect(joining(", "))
                        + (model.keyed
                                ? ", PRIMARY KEY (" + quote(model.id().name()) + ") NOT ENFORCED"
                                : "");
        run(
                "CREATE TABLE "
                        + table
                        + (query == null
                                ? " (" + columns + ")" + layout(model, properties)
                                : layout(model, properties) + asNullable(model, query)));
    }

    @Override
    void replace(Model model, List<Property> properties, String query) {
        run("REPLACE TABLE " + table + layout(model, properties) + asNullable(model, query));
    }

    /** Flink makes a column of literals NOT NULL, unless a branch of the query has a null. */
    private String asNullable(Model model, String query) {
        String nulls =
                model.columns.stream()
                        .map(column -> literal(column.type(), null))
                        .collect(joining(", "));
        return " AS " + query + " UNION ALL SELECT " + nulls + " FROM (VALUES (0)) WHERE FALSE";
    }

    private String layout(Model model, List<Property> properties) {
        return partitionedBy(model) + (properties.isEmpty() ? "" : " WITH " + options(properties));
    }

    private String options(List<Property> properties) {
        return properties.stream()
                .map(property -> string(property.key()) + " = " + string(property.loose()))
                .collect(joining(", ", "(", ")"));
    }

    @Override
    void upsert(Model model, String query) {
        run("INSERT INTO " + table + ' ' + query);
    }

    @Override
    void overwrite(boolean dynamic, String partitionClause, String query) {
        run(
                "INSERT OVERWRITE %s /*+ OPTIONS('sink.partition-overwrite' = '%s') */%s %s"
                        .formatted(table, dynamic ? "dynamic" : "static", partitionClause, query));
    }

    @Override
    void truncate() {
        run("TRUNCATE TABLE " + table);
    }

    @Override
    void set(Property property) {
        alter("SET " + options(List.of(property)));
    }

    @Override
    void addColumn(Column column) {
        alter("ADD " + declare(column));
    }

    @Override
    void renameColumn(Column column, String newName) {
        alter("RENAME " + quote(column.name()) + " TO " + quote(newName));
    }

    @Override
    void dropColumn(Column column) {
        alter("DROP " + quote(column.name()));
    }

    @Override
    void widenColumn(Column column, ColumnType type) {
        alter("MODIFY " + declare(new Column(column.name(), type)));
    }

    private void alter(String change) {
        run("ALTER TABLE " + table + ' ' + change);
    }

    @Override
    void optimize(List<Column> zorderBy) {
        call("optimize", zorderBy.isEmpty() ? "" : ", zorder_by => " + string(names(zorderBy)));
    }

    @Override
    void vacuum() {
        call("vacuum", ", dry_run => false, retain_hours => CAST(0 AS DOUBLE), force => true");
    }

    @Override
    void restore(long version) {
        call("restore", ", version => CAST(" + version + " AS BIGINT)");
    }

    private void call(String procedure, String arguments) {
        run(
                "CALL sys.%s(table_name => %s%s)"
                        .formatted(procedure, string("default." + table), arguments));
    }

    @Override
    String asOf(long version) {
        return quote(name + "@v" + version);
    }

    @Override
    String changesFrom(long version) {
        return quote(name + "$changes")
                + " /*+ OPTIONS('scan.start-version' = '%d') */".formatted(version);
    }
}
