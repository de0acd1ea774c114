package io.deltaj.e2e.sync;

import static io.deltaj.e2e.sync.MySqlTypesTable.Values.FIRST;
import static io.deltaj.e2e.sync.MySqlTypesTable.Values.NULLS;
import static io.deltaj.e2e.sync.MySqlTypesTable.Values.SECOND;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import io.deltaj.e2e.harness.MySql;
import io.deltaj.e2e.harness.Postgres;
import io.deltaj.e2e.harness.Spark;
import io.deltaj.testing.Await;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Real databases, through Debezium, Kafka and {@code deltaj-sync} on Flink's processes, to Spark.
 * {@code -Ddeltaj.sync.seed} gives PostgreSQL other statements.
 */
class MirroredDatabasesIT {
    @TempDir static Path folder;
    private static Servers servers;

    @BeforeAll
    static void startServers() {
        servers = new Servers(folder);
    }

    @AfterAll
    static void stopServers() throws Exception {
        servers.close();
    }

    @Test
    void postgresIsMirroredThroughRandomChangesACrashAndARescale() throws Throwable {
        Postgres postgres = servers.postgres();
        Workload workload = new Workload(postgres, Long.getLong("deltaj.sync.seed", 1));
        try (Mirror mirror = new Mirror(servers, postgres, "postgres", folder)) {
            for (PostgresSchema schema : PostgresSchema.values()) {
                mirror.capture(schema.toString(), schema.connectorSettings);
            }
            mirror.start(2);
            mirror.awaitMarks();
            mirror.awaitCheckpoint();

            duringARound(
                    workload,
                    () -> {
                        mirror.awaitCheckpoint();
                        mirror.awaitCheckpoint();
                        mirror.killTaskManager();
                    });
            mirror.awaitCheckpoint();
            duringARound(
                    workload,
                    () -> {
                        mirror.awaitCheckpoint();
                        mirror.rescale(3);
                    });
            mirror.catchUp();

            String shared = mirror.table("shop", "shared");
            duringARound(
                    workload,
                    () -> {
                        untilSparkWins("ALTER TABLE " + shared + " ADD COLUMN note STRING");
                        untilSparkWins("INSERT INTO " + shared + " (id, note) VALUES (-1, 'new')");
                        untilSparkWins("OPTIMIZE " + shared);
                    });
            mirror.catchUp();
            untilSparkWins("UPDATE " + shared + " SET note = 'by Spark' WHERE id = -1");
            vacuum(mirror.folder("shop", "shared"));

            workload.playRound();
            workload.finish();
            mirror.catchUp();

            assertThat(Spark.rows("SELECT id, note FROM %s WHERE note IS NOT NULL", shared))
                    .containsExactly("[-1,\"by Spark\"]");
            untilSparkWins("DELETE FROM " + shared + " WHERE id = -1");
            assertAll(
                    workload.tables.stream()
                            .map(
                                    table ->
                                            () ->
                                                    table.assertMirrored(
                                                            postgres,
                                                            mirror,
                                                            table == workload.shared
                                                                    ? Map.of("note", "string")
                                                                    : Map.of())));
        }
    }

    private static void duringARound(Workload workload, Executable event) throws Throwable {
        CompletableFuture<?> round =
                Servers.inBackground(
                        () -> {
                            workload.playRound();
                            return null;
                        });
        try {
            event.execute();
        } finally {
            round.join();
        }
    }

    private static void untilSparkWins(String statement) {
        Await.until(
                "Spark commits " + statement,
                () -> {
                    try {
                        Spark.sql(statement);
                        return true;
                    } catch (AssertionError failure) {
                        if (failure.getMessage()
                                .matches(
                                        "(?s).*DELTA_(CONCURRENT|METADATA_CHANGED|PROTOCOL_CHANGED).*")) {
                            return false;
                        }
                        throw new IllegalStateException(failure);
                    }
                });
    }

    /** Deletes every file that the latest version does not need. The job must be idle. */
    private static void vacuum(Path table) throws Exception {
        List<Path> before;
        try (Stream<Path> files = Files.walk(table)) {
            before =
                    files.filter(file -> file.getFileName().toString().startsWith("part-"))
                            .toList();
        }
        String check = "spark.databricks.delta.retentionDurationCheck.enabled";
        Spark.sql("SET %s = false", check);
        try {
            Spark.sql("VACUUM %s RETAIN 0 HOURS", Spark.name(table));
        } finally {
            Spark.sql("RESET %s", check);
        }
        assertThat(before).anyMatch(Files::notExists);
    }

    @Test
    void mysqlIsMirroredWithEveryColumnType() throws Exception {
        MySql mysql = servers.mysql();
        mysql.sql(
                "CREATE DATABASE shop",
                "CREATE TABLE shop.altered (id INT PRIMARY KEY, n SMALLINT, price DECIMAL(5,2), old TEXT)",
                "INSERT INTO shop.altered VALUES (1, 1, 1.25, 'kept'), (2, 2, 2.5, 'lost')",
                "CREATE TABLE shop.emptied (a INT, b VARCHAR(5), n INT, PRIMARY KEY (b, a))",
                "INSERT INTO shop.emptied VALUES (1, 'x', 0), (2, 'x', 0)");
        MySqlTypesTable types = new MySqlTypesTable(mysql);
        List<MySqlTypesTable.Values> edges = List.of(FIRST, SECOND, NULLS);
        for (int id = 0; id < 7; id++) {
            types.insert(id, edges.get(id % 3));
        }
        try (Mirror mirror = new Mirror(servers, mysql, "mysql", folder)) {
            mirror.capture("shop", Map.of());
            mirror.start(2);
            mirror.awaitMarks();
            mirror.catchUp();

            edges.forEach(values -> types.insert(10 + values.ordinal(), values));
            types.update(3, 3, NULLS);
            types.update(4, 40, FIRST);
            types.update(5, 5, SECOND);
            types.delete(6);
            mysql.sql(
                    "INSERT INTO shop.emptied VALUES (3, 'x', 0), (4, 'x', 0)",
                    "TRUNCATE shop.emptied",
                    "INSERT INTO shop.emptied VALUES (2, 'x', 1), (2, 'y', 2)",
                    "UPDATE shop.emptied SET n = 3 WHERE b = 'y'",
                    "ALTER TABLE shop.altered ADD size INT DEFAULT 7 AFTER id, ADD remark TEXT",
                    "INSERT INTO shop.altered VALUES (3, NULL, 3, 3, 'third', 'new')",
                    "ALTER TABLE shop.altered MODIFY n BIGINT, MODIFY price DECIMAL(9,3), DROP old",
                    "UPDATE shop.altered SET n = 5000000000, price = 123456.789 WHERE id = 2");
            mirror.catchUp();

            String altered = mirror.table("shop", "altered");
            assertAll(
                    () -> types.assertMirrored(mirror),
                    () ->
                            assertThat(
                                            Spark.rows(
                                                    "SELECT * FROM %s",
                                                    mirror.table("shop", "emptied")))
                                    .containsExactly("[2,\"x\",1]", "[2,\"y\",3]"),
                    () ->
                            SparkChecks.assertTypes(
                                    altered,
                                    Map.of(
                                            "id",
                                            "int",
                                            "size",
                                            "int",
                                            "n",
                                            "bigint",
                                            "price",
                                            "decimal(9,3)",
                                            "old",
                                            "string",
                                            "remark",
                                            "string")),
                    () ->
                            SparkChecks.assertSameRows(
                                    altered,
                                    """
                            VALUES (1, 7, 1, 1.250, 'kept', NULL),
                                   (2, 7, 5000000000, 123456.789, NULL, NULL),
                                   (3, NULL, 3, 3.000, 'third', 'new') AS t (id, size, n, price, old, remark)
                            """,
                                    List.of("id", "size", "n", "price", "old", "remark")));
        }
    }
}
