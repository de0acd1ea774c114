package io.deltaj.flink.table.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.Await;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;

import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDateTime;

/** Nulls on their way past Flink's own NOT NULL checks. */
class NullsInSqlTest extends RulesFixture {
    private static final String REJECT = "'sink.on-bad-row' = 'reject'";
    private static final String KEYED = "(id BIGINT PRIMARY KEY NOT ENFORCED, n BIGINT NOT NULL)";

    /** Narrower than the table, so that Flink casts them. */
    private static final String ROWS =
            "VALUES (1, 1), (CAST(NULL AS INT), 2), (3, CAST(NULL AS INT)), (0, 0)";

    @Test
    void byDefaultANullFailsTheJobAndTheErrorNamesTheOption() {
        Sql sql = Sql.batch(warehouse).run("CREATE TABLE t (id BIGINT, n BIGINT NOT NULL)");
        assertThat(sql.error("INSERT INTO t " + ROWS))
                .contains("`n` is NOT NULL", "'sink.on-bad-row' = 'reject'")
                .doesNotContain("silently");

        sql.set("table.exec.sink.not-null-enforcer", "DROP").run("INSERT INTO t " + ROWS);
        assertThat(rows()).containsExactly("0, 0", "1, 1", "null, 2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"stored", "hint", "path", "delta-flink", "plan"})
    void nullsAreRejectedHoweverTheOptionIsGiven(String way) throws Exception {
        Sql sql = Sql.streaming(warehouse);
        switch (way) {
            case "stored" ->
                    sql.set("table.exec.sink.not-null-enforcer", "DROP")
                            .run("CREATE TABLE t %s WITH (%s)", KEYED, REJECT)
                            .run("INSERT INTO t " + ROWS);
            case "hint" ->
                    Sql.batch(warehouse)
                            .run("CREATE TABLE t " + KEYED)
                            .run(
                                    "INSERT INTO t /*+ OPTIONS('sink.on-bad-row' = 'Reject', 'sink.parallelism' = '3') */ (id, n) "
                                            + ROWS);
            case "path" ->
                    sql.run("USE CATALOG default_catalog")
                            .run(
                                    "CREATE TABLE p %s WITH ('connector' = 'deltaj', 'path' = '%s', %s)",
                                    KEYED, folder(), REJECT)
                            .run("INSERT INTO p " + ROWS);
            case "delta-flink" ->
                    sql.run("USE CATALOG default_catalog")
                            .run(
                                    "CREATE TABLE p %s WITH ('connector' = 'delta', 'table_path' = '%s', 'write.mode' = 'upsert', 'uid' = 'u', %s)",
                                    KEYED, folder(), REJECT)
                            .run("INSERT INTO p " + ROWS);
            default -> {
                sql.run("CREATE TABLE t " + KEYED);
                String plan = sql.tables().compilePlanSql("INSERT INTO t " + ROWS).asJsonString();
                sql.run("ALTER TABLE t SET (%s)", REJECT);
                sql.tables().executePlan(PlanReference.fromJsonString(plan)).await();
            }
        }

        assertThat(rows()).containsExactly("0, 0", "1, 1");
        assertThat(rejected())
                .containsExactly("+I {\"id\":3,\"n\":null}", "+I {\"id\":null,\"n\":2}");
    }

    @Test
    void aNullIsRejectedBesideAnEventTime() {
        Sql sql =
                Sql.streaming(warehouse)
                        .run("CREATE TABLE s (id BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)")
                        .run(
                                "CREATE TABLE t (id BIGINT NOT NULL, ts TIMESTAMP(3)) WITH (%s)",
                                REJECT);
        TestTables.open(warehouse.resolve("default.db/s"))
                .append(Row.of(null, LocalDateTime.of(2025, 1, 1, 0, 0)));
        String insert =
                "INSERT INTO t SELECT * FROM s /*+ OPTIONS('scan.start-version' = '1', 'scan.end-version' = '1') */";
        assertThat(sql.tables().explainSql(insert, ExplainDetail.JSON_EXECUTION_PLAN))
                .contains("StreamRecordTimestampInserter");

        sql.run(insert);

        assertThat(rejected()).singleElement().asString().contains("\"id\":null");
    }

    @Test
    void aNullThatOnlyTheDeclarationForbidsIsRejectedToo() {
        TestTables.create(folder(), "id BIGINT, n BIGINT");

        Sql.batch(warehouse)
                .run(
                        "CREATE TEMPORARY TABLE p (id BIGINT, n BIGINT NOT NULL) WITH ('connector' = 'deltaj', 'path' = '%s', %s)",
                        folder(), REJECT)
                .run("INSERT INTO p " + ROWS);

        assertThat(rejected()).containsExactly("+I {\"id\":3,\"n\":null}");
    }

    @Test
    void flinkStillTrimsValuesButLeavesNestedNullsToTheSink() {
        Sql.batch(warehouse)
                .set("table.exec.sink.type-length-enforcer", "TRIM_PAD")
                .set("table.exec.sink.nested-constraint-enforcer", "ROWS")
                .run(
                        "CREATE TEMPORARY TABLE p (s VARCHAR(2), r ROW<x INT NOT NULL> NOT NULL) WITH ('connector' = 'deltaj', 'path' = '%s', %s)",
                        folder(), REJECT)
                .run(
                        "INSERT INTO p SELECT s, ROW(x) FROM (VALUES ('abc', 1), ('def', CAST(NULL AS INT))) AS v (s, x)");

        assertThat(rows()).containsExactly("ab, +I[1]");
        assertThat(rejected()).containsExactly("+I {\"s\":\"de\",\"r\":{\"x\":null}}");
    }

    /** With MAX the query has no key, and the materializer needs its state to delete a row. */
    @ParameterizedTest
    @ValueSource(strings = {"id", "MAX(id)"})
    void aJobThatFailedOnANullRestoresWithRejectAndWithoutUids(String key) throws Exception {
        Path checkpoints = warehouse.resolve(".checkpoints");
        Sql sql =
                Sql.streaming(warehouse)
                        .set("execution.checkpointing.dir", checkpoints.toUri().toString())
                        .set(
                                "execution.checkpointing.externalized-checkpoint-retention",
                                "RETAIN_ON_CANCELLATION")
                        .set("table.exec.sink.require-on-conflict", "false")
                        .run("CREATE TABLE s (id BIGINT, n BIGINT)")
                        .run("CREATE TABLE t " + KEYED);
        var source = TestTables.open(warehouse.resolve("default.db/s"));
        String sums =
                "INSERT INTO t SELECT %s, SUM(n) FROM s GROUP BY id HAVING COUNT(*) < 3"
                        .formatted(key);
        source.append(Row.of(1L, 10L), Row.of(3L, 1L), Row.of(3L, 1L));
        JobClient failing = sql.start(sums);
        Await.untilAsserted(() -> assertThat(rows()).containsExactly("1, 10", "3, 2"));
        source.append(Row.of(2L, null), Row.of(1L, 5L), Row.of(3L, 1L));
        assertThat(failing.getJobExecutionResult()).failsWithin(Duration.ofMinutes(1));

        String checkpoint =
                checkpointsOf(failing)
                        .getHistory()
                        .getLatestCompletedCheckpoint()
                        .getExternalPath();
        JobClient restored =
                sql.run("ALTER TABLE t SET (%s)", REJECT)
                        .set("execution.state-recovery.path", checkpoint)
                        .start(sums);

        Await.untilAsserted(
                () -> {
                    assertThat(rows()).containsExactly("1, 15");
                    assertThat(rejected()).containsExactly("+I {\"id\":2,\"n\":null}");
                });
        assertThat(checkpointsOf(restored).getLatestRestoredCheckpoint()).isNotNull();
    }

    private static CheckpointStatsSnapshot checkpointsOf(JobClient job) throws Exception {
        return TestCluster.get()
                .getArchivedExecutionGraph(job.getJobID())
                .get()
                .getCheckpointStatsSnapshot();
    }

    @AfterEach
    void cancelJobs() throws Exception {
        TestCluster.cancelJobs();
    }

    @Test
    void anInsertMayOmitANotNullColumnOnlyIfThatGetsAValue() {
        Sql sql =
                Sql.batch(warehouse)
                        .run(
                                "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, n INT NOT NULL, a STRING)")
                        .run("CREATE TABLE s (id INT NOT NULL, a STRING NOT NULL)");
        table().append(Row.of(1, 7, null), Row.of(2, 8, null));
        TestTables.open(warehouse.resolve("default.db/s")).append(Row.of(1, "x"), Row.of(9, "new"));
        assertThat(sql.error("INSERT INTO t (id, a) SELECT * FROM s")).contains("`n`", "NOT NULL");
        assertThat(sql.error("INSERT INTO t (n, a) VALUES (1, 'x')")).contains("'id'");

        sql.run(
                "INSERT INTO t /*+ OPTIONS('sink.merge' = 'partial', %s) */ (id, a) SELECT * FROM s",
                REJECT);
        sql.run(
                        "CREATE TEMPORARY TABLE p WITH ('connector' = 'deltaj', 'path' = '%s', 'sink.merge' = 'partial')",
                        folder())
                .run("INSERT INTO p (a, id) VALUES ('y', 2)");

        assertThat(rows()).containsExactly("1, 7, x", "2, 8, y");
        assertThat(rejected()).singleElement().asString().contains("\"id\":9");
        assertThat(sql.rows("DESCRIBE t")).anyMatch(column -> column.startsWith("n, INT, false"));
    }
}
