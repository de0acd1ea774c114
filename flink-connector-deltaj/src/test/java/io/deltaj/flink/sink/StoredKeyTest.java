package io.deltaj.flink.sink;

import static io.deltaj.testing.TestTables.row;
import static io.deltaj.testing.TestTables.rowType;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sink.SinkHarness.Checkpoint;
import io.deltaj.testing.Await;
import io.deltaj.testing.OtherEngine;
import io.deltaj.testing.Schemas;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.util.Map;

/** Writers by path, on a table whose key a catalog has stored. */
class StoredKeyTest extends SinkFixture {
    private Sql sql;

    @BeforeEach
    void openCatalog() {
        sql = Sql.batch(path.getParent());
        path = path.resolveSibling("default.db/t");
        table = TestTables.open(path);
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "name"})
    void sinkWithoutAKeyUsesTheStoredOne(String mapping) throws Exception {
        sql.run(
                "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, city STRING) PARTITIONED BY (city) WITH ('delta.columnMapping.mode' = '%s')",
                mapping);

        insert(sink(), row(1, "a"), row(2, "a"));
        insert(sink(), row(1, "b"));
        assertThat(rows()).containsExactly("[1,\"b\"]", "[2,\"a\"]");

        insert(sink().overwrite(), row(3, "a"), row(4, "b"), row(3, "b"));
        assertThat(rows()).containsExactly("[3,\"b\"]", "[4,\"b\"]");
    }

    @Test
    void sqlByPathUsesTheStoredKeyAndRefusesAnother() throws Exception {
        createKeyed();
        String byPath =
                "CREATE TEMPORARY TABLE %s (id INT, city STRING%s) WITH ('connector' = 'deltaj', 'path' = '%s')";
        sql.run(byPath, "plain", "", path)
                .run(byPath, "other", ", PRIMARY KEY (city) NOT ENFORCED", path);

        sql.run("INSERT INTO plain VALUES (1, 'b')");

        assertThat(sql.error("INSERT INTO other VALUES (1, 'c')"))
                .contains("has the primary key [id], but the sink's key is [city]");
        assertThat(sql.error("UPDATE plain SET id = 2")).contains("cannot set `id`");
        assertThat(rows()).containsExactly("[1,\"b\"]");
    }

    @Test
    void builderTakesTheStoredKeyInAnyCaseAndNoOther() throws Exception {
        createKeyed();

        assertThatThrownBy(sink().primaryKey("id", "city")::build)
                .hasMessageContaining("has the primary key [id]");
        assertThatThrownBy(sink(rowType("city STRING"))::build)
                .hasMessageContaining("lack the primary key column `id`");
        insert(sink().primaryKey("ID"), row(1, "b"));

        assertThat(rows()).containsExactly("[1,\"b\"]");
    }

    @Test
    void keyThatLostItsColumnStopsAppends() throws Exception {
        createKeyed();
        OtherEngine.alter(path, metadata -> metadata.withSchema(Schemas.of("id INT, city STRING")));

        assertThatThrownBy(sink()::build).hasMessageContaining("RESET ('deltaj.primary-key')");
    }

    @Test
    void keyAddedUnderAnAppendingJobStopsItAndItsPendingRowsBecomePuts() throws Exception {
        createWithoutKey();
        SinkHarness job = streaming(sink()).start(1);
        job.write(row(1, "a")).checkpoint();
        Checkpoint pending = job.write(row(1, "b"), row(2, "a"), row(2, "b")).barrier();

        sql.run("ALTER TABLE t ADD PRIMARY KEY (id) NOT ENFORCED");

        assertThatThrownBy(() -> job.complete(pending))
                .hasMessageContaining("got the primary key [id] after this job was built");
        assertThatThrownBy(() -> job.write(row(1, "c"))).hasMessageContaining("Submit it again");
        assertThat(rows()).containsExactly("[1,\"a\"]");

        streaming(sink().autoCompact(false)).restore(pending, 2).write(row(1, "c")).checkpoint();
        assertThat(rows()).containsExactly("[1,\"c\"]", "[2,\"b\"]");
    }

    @Test
    void jobWithoutUidsThatAppendedIsRestoredAsAnUpsertWithoutAShuffle(@TempDir Path savepoints)
            throws Exception {
        createWithoutKey();
        Table source =
                TestTables.create(path.resolveSibling("source"), "id INT NOT NULL, city STRING");
        source.append(Row.of(1, "a"), Row.of(2, "a"));
        try {
            JobClient appending = copySource("auto", Map.of());
            Await.untilAsserted(() -> assertThat(rows()).hasSize(2));
            String savepoint =
                    appending
                            .stopWithSavepoint(
                                    false, savepoints.toString(), SavepointFormatType.CANONICAL)
                            .get();
            sql.run("ALTER TABLE t ADD PRIMARY KEY (id) NOT ENFORCED");
            // A job that started over would bring this row back.
            sql.run("DELETE FROM t WHERE id = 2");
            source.append(Row.of(1, "b"), Row.of(1, "c"));
            Map<String, String> restore = Map.of("execution.state-recovery.path", savepoint);

            assertThatThrownBy(() -> copySource("auto", restore).getJobExecutionResult().get())
                    .hasStackTraceContaining("Cannot map checkpoint/savepoint state");
            copySource("none", restore);

            Await.untilAsserted(() -> assertThat(rows()).containsExactly("[1,\"c\"]"));
        } finally {
            TestCluster.cancelJobs();
        }
    }

    private JobClient copySource(String distribution, Map<String, String> settings) {
        Sql session = Sql.streaming(path.getParent().getParent()).set("parallelism.default", "2");
        settings.forEach(session::set);
        return session.run(
                        "CREATE TEMPORARY TABLE plain (id INT NOT NULL, city STRING) WITH ('connector' = 'deltaj', 'path' = '%s', 'sink.distribution' = '%s')",
                        path, distribution)
                .start("INSERT INTO plain SELECT * FROM source");
    }

    @Test
    void keyIsNotAddedOverARowThatWasAppendedDuringItsCheck() {
        createWithoutKey();
        Table rival = TestTables.open(path);
        rival.append(Row.of(1, "a"));
        store.before(atNextCommit(() -> rival.append(Row.of(1, "b"))));
        String addKey = "ALTER TABLE delta.`%s` ADD PRIMARY KEY (id) NOT ENFORCED";

        assertThat(sql.error(addKey, store.path(path))).contains("should have read");
        assertThat(sql.error(addKey, store.path(path))).contains("several rows");
    }

    @Test
    void otherKeyAddedUnderAnUpsertJobStopsIt() throws Exception {
        createWithoutKey();
        SinkHarness job =
                streaming(sink().primaryKey("city")).start(1).write(row(1, "a"), row(1, "b"));

        sql.run("ALTER TABLE t ADD PRIMARY KEY (id) NOT ENFORCED");

        assertThatThrownBy(job::checkpoint).hasMessageContaining("the sink's key is [city]");
        assertThat(rows()).isEmpty();
    }

    private void createKeyed() throws Exception {
        sql.run("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, city STRING)");
        insert(sink(), row(1, "a"));
    }

    private void createWithoutKey() {
        sql.run(
                "CREATE TABLE t (id INT NOT NULL, city STRING) WITH ('delta.enableDeletionVectors' = 'true')");
    }
}
