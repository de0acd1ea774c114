package io.deltaj.e2e.turns;

import static java.util.stream.Collectors.joining;

import io.deltaj.e2e.harness.Spark;
import io.deltaj.e2e.turns.Awkward.Property;
import io.deltaj.e2e.turns.Model.Column;

import java.nio.file.Path;
import java.util.List;

/** Spark's SQL, on the table's path. */
final class SparkEngine extends Player {
    SparkEngine(Path folder, List<String> statements) {
        super("Spark", Spark.name(folder), statements);
    }

    @Override
    List<String> execute(String statement) {
        List<List<Object>> rows = Spark.sql(statement);
        return statement.startsWith("SELECT") ? Spark.lines(rows) : List.of();
    }

    @Override
    String type(ColumnType type) {
        return type.sparkName;
    }

    @Override
    String string(String text) {
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
    }

    @Override
    String array(String elements) {
        return "array(" + elements + ")";
    }

    @Override
    String map(String keyAndValue) {
        return "map(" + keyAndValue + ")";
    }

    @Override
    String row(String fields) {
        return "struct(" + fields + ")";
    }

    @Override
    boolean isNanGreatest() {
        return true;
    }

    @Override
    void create(Model model, List<Property> properties, String query) {
        String columns = model.columns.stream().map(this::declare).collect(joining(", "));
        run(
                "CREATE TABLE "
                        + table
                        + (query == null
                                ? " (" + columns + ")" + layout(model, properties)
                                : layout(model, properties) + " AS " + query));
    }

    @Override
    void replace(Model model, List<Property> properties, String query) {
        run("CREATE OR REPLACE TABLE " + table + layout(model, properties) + " AS " + query);
    }

    private String layout(Model model, List<Property> properties) {
        return " USING delta"
                + partitionedBy(model)
                + (properties.isEmpty() ? "" : tableProperties(properties));
    }

    private String tableProperties(List<Property> properties) {
        return properties.stream()
                .map(property -> string(property.key()) + " = " + string(property.strict()))
                .collect(joining(", ", " TBLPROPERTIES (", ")"));
    }

    /** Spark's shuffle before a MERGE fails on a partition column with a dot in its name. */
    @Override
    void upsert(Model model, String query) {
        runWith(
                "spark.databricks.delta.merge.repartitionBeforeWrite.enabled",
                "false",
                "MERGE INTO %s t USING (%s) s ON t.%s = s.%3$s WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
                        .formatted(table, query, quote(model.id().name())));
    }

    @Override
    void overwrite(boolean dynamic, String partitionClause, String query) {
        runWith(
                "spark.sql.sources.partitionOverwriteMode",
                dynamic ? "dynamic" : "static",
                "INSERT OVERWRITE " + table + partitionClause + ' ' + query);
    }

    @Override
    void truncate() {
        run("DELETE FROM " + table);
    }

    @Override
    void set(Property property) {
        alter("SET" + tableProperties(List.of(property)));
    }

    @Override
    void addColumn(Column column) {
        allow(column.type());
        alter("ADD COLUMN " + declare(column));
    }

    @Override
    void renameColumn(Column column, String name) {
        alter("RENAME COLUMN " + quote(column.name()) + " TO " + quote(name));
    }

    @Override
    void dropColumn(Column column) {
        alter("DROP COLUMN " + quote(column.name()));
    }

    @Override
    void widenColumn(Column column, ColumnType type) {
        allow(type);
        alter("ALTER COLUMN " + quote(column.name()) + " TYPE " + type(type));
    }

    /** Spark's ALTER TABLE does not add this type's table feature by itself. */
    private void allow(ColumnType type) {
        if (type == ColumnType.LOCAL_TIME) {
            set(new Property("delta.feature.timestampNtz", "supported"));
        }
    }

    void alter(String change) {
        run("ALTER TABLE " + table + ' ' + change);
    }

    @Override
    void optimize(List<Column> zorderBy) {
        runWith(
                "spark.databricks.delta.optimize.zorder.checkStatsCollection.enabled",
                "false",
                "OPTIMIZE " + table + (zorderBy.isEmpty() ? "" : " ZORDER BY " + names(zorderBy)));
    }

    @Override
    void vacuum() {
        runWith(
                "spark.databricks.delta.retentionDurationCheck.enabled",
                "false",
                "VACUUM " + table + " RETAIN 0 HOURS");
    }

    @Override
    void restore(long version) {
        run("RESTORE TABLE " + table + " TO VERSION AS OF " + version);
    }

    @Override
    String asOf(long version) {
        return table + " VERSION AS OF " + version;
    }

    @Override
    String changesFrom(long version) {
        return "table_changes(" + string(table) + ", " + version + ")";
    }

    /** Undoes the setting afterwards, since all tests share Spark's session. */
    private void runWith(String setting, String value, String statement) {
        run("SET " + setting + " = " + value);
        try {
            run(statement);
        } finally {
            execute("RESET " + setting);
        }
    }
}
