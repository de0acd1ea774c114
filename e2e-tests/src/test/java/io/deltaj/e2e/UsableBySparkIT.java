package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Spark;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.ActionJson;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expressions;
import io.deltaj.log.feature.ProtocolUpgrade;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.Schemas;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Spark can write, alter, optimize and vacuum what deltaj defined, and they mean the same by it.
 */
class UsableBySparkIT {
    /** Each in a spelling that Spark refuses, and that the first release stored as it was typed. */
    private static final Map<String, String> AWKWARD =
            Map.ofEntries(
                    Map.entry("delta.checkpointPolicy", "V2"),
                    Map.entry("delta.checkpointInterval", " 4"),
                    Map.entry("delta.appendOnly", "False "),
                    Map.entry("delta.enableChangeDataFeed", " TRUE"),
                    Map.entry("delta.isolationLevel", "WriteSerializable"),
                    Map.entry("delta.autoOptimize.autoCompact", "legacy"),
                    Map.entry("delta.logRetentionDuration", "5000000000 days"),
                    Map.entry("delta.deletedFileRetentionDuration", "interval 7.5 days"),
                    Map.entry("delta.setTransactionRetentionDuration", "1 week+2 days"),
                    Map.entry("delta.dataSkippingNumIndexedCols", "3 "),
                    Map.entry("delta.dataSkippingStatsColumns", "id, a-b, id"));

    /** Other engines' properties, which Spark does not let its users set, but leaves alone. */
    private static final Map<String, String> FOREIGN =
            Map.of(
                    "delta.parquet.compression.codec", "ZSTD",
                    "delta.targetFileSize", "64mb",
                    "delta.tuneFileSizesForRewrites", "true");

    private static final String MANIFESTS = "delta.compatibility.symlinkFormatManifest.enabled";

    @TempDir Path warehouse;
    private Path folder;
    private Sql flink;
    private String name;

    @BeforeEach
    void open() {
        flink = Sql.batch(warehouse);
        folder = warehouse.resolve("default.db/t");
        name = Spark.name(folder);
    }

    @Test
    void awkwardPropertiesAndNestedNotNull() {
        flink.run(
                        "CREATE TABLE t WITH (%s, %s) AS SELECT 1 AS id, 1 AS `a-b`, ARRAY[ROW(1, 'x')] AS l, MAP['k', ARRAY[1]] AS m",
                        list(AWKWARD), list(FOREIGN))
                .run("ALTER TABLE t ADD address ROW<zip INT NOT NULL>")
                .run("INSERT INTO t (id, `a-b`, l, m) SELECT 2, 2, l, m FROM t");

        // Spark validates a value only when it is set.
        Map<String, String> stored = new TreeMap<>(properties());
        stored.keySet().retainAll(AWKWARD.keySet());
        Spark.sql("ALTER TABLE %s SET TBLPROPERTIES (%s)", name, list(stored));
        assertSparkCarriesOn("3, 3, array(NULL), map('k', array(NULL)), NULL");
    }

    @Test
    void tableOfTheFirstReleaseIsMendedByAnyChange() throws IOException {
        Metadata released =
                Metadata.of(
                                Schemas.of(
                                        "id INT, `a-b` INT, ok BOOLEAN, l ARRAY<ROW<x INT NOT NULL>>"),
                                List.of(),
                                AWKWARD)
                        .withProperty("delta.dataSkippingStatsColumns", "id, a-b, ok, id");
        Files.write(
                Files.createDirectories(folder.resolve("_delta_log"))
                        .resolve("00000000000000000000.json"),
                List.of(
                        ActionJson.toJson(ProtocolUpgrade.lowest(released)),
                        ActionJson.toJson(released)));

        flink.run("INSERT INTO t VALUES (1, 1, TRUE, ARRAY[ROW(1)])")
                .run("ALTER TABLE t SET ('sink.target-file-size' = '64 mb')");

        assertSparkCarriesOn("2, 2, false, array(named_struct('x', 2))");
    }

    @Test
    void sparksConstraintsAreEnforcedAsSparkMeansThem() {
        Spark.sql(
                "CREATE TABLE %s (id INT, start INT, end INT, address STRUCT<zip: INT NOT NULL>) USING delta",
                name);
        Spark.sql("ALTER TABLE %s ADD CONSTRAINT ordered CHECK (end >= start)", name);

        flink.run("INSERT INTO t VALUES (1, 1, 2, ROW(150))");

        assertThat(flink.error("INSERT INTO t VALUES (2, 2, 1, ROW(150))")).contains("`ordered`");
        assertThat(flink.error("INSERT INTO t (id, `start`, `end`) VALUES (2, 1, 2)"))
                .contains("a null `address`");
        assertSparkCarriesOn("3, 1, 2, named_struct('zip', 1)");
    }

    @Test
    void everyKeywordOfSparkIsAColumnsName() {
        List<String> words = new ArrayList<>();
        Spark.sql("SELECT keyword FROM sql_keywords()")
                .forEach(row -> words.add((String) row.get(0)));
        // Spark reads these as values, whatever columns there are.
        words.removeAll(Set.of("NULL", "TRUE", "FALSE", "CURRENT_PATH"));
        StructType schema = StructType.of();
        for (String word : words) {
            schema = schema.add(word, PrimitiveType.INTEGER);
        }
        String form =
                "CAST($ >= 7 AND $ IS NOT NULL AND 1 < $ AND $ IN (7) AS INT) + coalesce($, 0)";
        List<String> texts = words.stream().map(word -> form.replace("$", word)).toList();

        List<Object> bySpark =
                Spark.sql(
                                "SELECT %s FROM (SELECT %s)",
                                String.join(", ", texts),
                                words.stream()
                                        .map(word -> "7 AS `" + word + "`")
                                        .collect(Collectors.joining(", ")))
                        .get(0);

        assertThat(bySpark).hasSizeGreaterThan(400).containsOnly(8);
        for (String text : texts) {
            assertThat(Evaluator.bind(Expressions.parse(text, schema), schema).evaluate(field -> 7))
                    .as(text)
                    .isEqualTo(8);
        }
    }

    @Test
    void manifestsNeverFallBehind() {
        Spark.sql(
                "CREATE TABLE %s (id INT) USING delta TBLPROPERTIES ('%s' = 'true')",
                name, MANIFESTS);
        Spark.sql("INSERT INTO %s VALUES (1)", name);

        for (String write :
                List.of(
                        "INSERT INTO t VALUES (2)",
                        "DELETE FROM t WHERE id = 1",
                        "TRUNCATE TABLE t",
                        "CALL sys.restore(table_name => 't', version => 0)")) {
            assertThat(flink.error(write)).as(write).contains(MANIFESTS);
        }
        assertThat(flink.rows("SELECT * FROM t")).containsExactly("1");

        flink.run("ALTER TABLE t SET ('%s' = 'false')", MANIFESTS).run("INSERT INTO t VALUES (2)");
        assertThat(Spark.rows("SELECT * FROM %s", name)).containsExactly("[1]", "[2]");
    }

    @Test
    void sessionsInOsloAgreeOnPartitionsWithAndWithoutAnOffset() {
        String three = "2025-01-02 03:00:00";
        String query = "SELECT id, DATE_FORMAT(ts, 'HH:mm') FROM %s";
        flink.set("table.local-time-zone", "Europe/Oslo");
        try {
            Spark.sql("SET TIME ZONE 'Europe/Oslo'");
            Spark.sql("SET spark.databricks.delta.write.utcTimestampPartitionValues = false");
            Spark.sql(
                    "CREATE TABLE %s (id INT, ts TIMESTAMP) USING delta PARTITIONED BY (ts)", name);
            Spark.sql("INSERT INTO %s PARTITION (ts = '%s') VALUES (1), (2)", name, three);
            assertThat(DeltaLog.forTable(folder.toString()).update().getAllFiles())
                    .allSatisfy(
                            file -> assertThat(file.partitionValues()).containsEntry("ts", three));

            flink.run("INSERT INTO t PARTITION (ts = '%s') VALUES (3)", three)
                    .run("UPDATE t SET id = 4 WHERE id = 2");

            assertThat(flink.rows(query, name)).containsExactly("1, 03:00", "3, 03:00", "4, 03:00");
            assertThat(Spark.rows(query + " WHERE ts = '%s'", name, three))
                    .isEqualTo(Spark.lines(flink.collect(query, name)));
        } finally {
            Spark.sql("RESET spark.databricks.delta.write.utcTimestampPartitionValues");
            Spark.sql("SET TIME ZONE 'UTC'");
        }
    }

    @Test
    void sparkInOsloFindsARowByItsGeneratedDate() {
        StructType given = Schemas.of("ts TIMESTAMP_LTZ(6), `day` DATE");
        TestTables.create(
                folder,
                StructType.of(
                        given.get(0),
                        given.get(1)
                                .withMetadata(FieldKeys.GENERATION_EXPRESSION, "CAST(ts AS DATE)")),
                Map.of(),
                "day");
        String insert =
                "INSERT INTO t (ts) VALUES (CAST('2025-01-02 00:30:00' AS TIMESTAMP_LTZ(6)))";
        String remedy = "'deltaj.expression-time-zone' = 'Europe/Oslo'";
        flink.set("table.local-time-zone", "Europe/Oslo");

        assertThat(flink.error(insert)).contains(remedy);
        flink.run("ALTER TABLE t SET (%s)", remedy).run(insert);

        try {
            Spark.sql("SET TIME ZONE 'Europe/Oslo'");
            assertThat(
                            Spark.rows(
                                    "SELECT count(*) FROM %s WHERE ts >= '2025-01-02 00:00:00'",
                                    name))
                    .containsExactly("[1]");
        } finally {
            Spark.sql("SET TIME ZONE 'UTC'");
        }
    }

    private void assertSparkCarriesOn(String row) {
        Spark.sql("INSERT INTO %s VALUES (%s)", name, row);
        Spark.sql("ALTER TABLE %s ADD COLUMN later INT", name);
        Spark.sql("OPTIMIZE %s", name);
        Spark.sql("VACUUM %s", name);
        assertThat(Spark.rows("SELECT * FROM %s", name))
                .hasSizeGreaterThan(1)
                .isEqualTo(Spark.lines(flink.collect("SELECT * FROM t")));
    }

    private Map<String, String> properties() {
        return DeltaLog.forTable(folder.toString()).update().getMetadata().configuration();
    }

    private static String list(Map<String, String> properties) {
        return properties.entrySet().stream()
                .map(entry -> "'%s' = '%s'".formatted(entry.getKey(), entry.getValue()))
                .collect(Collectors.joining(", "));
    }
}
