package io.deltaj.flink.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.Await;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;

import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.table.api.Table;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;

/** Tables that are declared with {@code 'connector' = 'deltaj'} in Flink's own catalog. */
class ConnectorTest {
    @TempDir Path work;
    private Path path;

    @BeforeEach
    void choosePath() {
        path = work.resolve("calls");
    }

    @AfterEach
    void cancelJobs() throws Exception {
        TestCluster.cancelJobs();
    }

    private static Sql declare(Sql sql, String table, Path path, String options) {
        return sql.run("USE CATALOG default_catalog")
                .run(
                        "CREATE TABLE %s WITH ('connector' = 'deltaj', 'path' = '%s'%s)",
                        table, path, options);
    }

    private Sql batch(String table, String options) {
        return declare(Sql.batch(work), table, path, options);
    }

    @Test
    void theSinkCreatesItsTableAndTheSourceMatchesColumnsByName() {
        Sql sql =
                batch(
                        "calls (id INT COMMENT 'key', twice AS id * 2, city STRING, day_ DATE)"
                                + " PARTITIONED BY (city, day_)",
                        ", 'delta.appendOnly' = 'true', 'sink.parallelism' = '1'");
        String insert = "INSERT INTO calls PARTITION (city = 'a b') VALUES (1, DATE '2025-01-31')";
        sql.explain(insert);
        assertThat(path).doesNotExist();

        sql.run(insert).run("INSERT INTO calls (city, id) VALUES ('Oslo', 2)");
        var metadata = TestTables.open(path).snapshot().getMetadata();
        assertThat(metadata.partitionColumns()).containsExactly("city", "day_");
        assertThat(metadata.configuration()).isEqualTo(Map.of("delta.appendOnly", "true"));
        assertThat(metadata.schema().get(0).metadata()).containsEntry("comment", "key");
        declare(sql, "other (DAY_ DATE, next_ AS ID + 1, ID BIGINT)", path, "");
        assertThat(sql.rows("SELECT * FROM other"))
                .containsExactly("2025-01-31, 2, 1", "null, 3, 2");
    }

    @Test
    void mistakesAreRefusedBeforeAJobStarts() {
        Sql sql = batch("calls (id INT, city INT, cost INT)", "");
        assertThat(sql.error("EXPLAIN SELECT * FROM calls"))
                .contains(path.toString(), "no Delta table");
        TestTables.create(path, "id INT, city STRING, costs INT");
        String hinted = "EXPLAIN SELECT id FROM calls /*+ OPTIONS(%s) */";
        Map.of(
                        "EXPLAIN SELECT city FROM calls",
                        "Declare it as STRING",
                        "EXPLAIN SELECT cost FROM calls",
                        "Did you mean `costs`?",
                        "EXPLAIN INSERT INTO calls VALUES (1, 2, 3)",
                        "`city`",
                        hinted.formatted("'scan.verison' = '0'"),
                        "Did you mean 'scan.version'?",
                        hinted.formatted("'scan.version' = '4'"),
                        "4",
                        hinted.formatted("'scan.changes' = 'all'"),
                        "'scan.changes' = 'all'",
                        hinted.formatted("'scan.version' = '0', 'scan.start-version' = '0'"),
                        "scan.start-version")
                .forEach(
                        (query, cause) ->
                                assertThat(sql.error(query))
                                        .as(query)
                                        .contains(path.toString(), cause));
        assertThat(TestTables.open(path).snapshot().getVersion()).isZero();
    }

    @Test
    void aDeclarationWithoutColumnsPointsToTheCatalog() {
        TestTables.create(path, "id INT");
        assertThat(batch("calls", "").error("SELECT * FROM calls"))
                .contains("'type' = 'deltaj'", "delta.`" + path + "`");
    }

    @Test
    void aNullIsNeverReadAsZero() {
        TestTables.create(path, "id INT").append(Row.of((Object) null));
        assertThat(batch("calls (id INT NOT NULL)", "").error("SELECT id + 1 FROM calls"))
                .contains(path.toString(), "`id`");
    }

    @Test
    void aQueryReadsTheTableAsItIsWhenItRuns() {
        var table = TestTables.create(path, "id INT");
        Table count = batch("calls (id INT)", "").tables().sqlQuery("SELECT COUNT(*) FROM calls");
        table.append(Row.of(1), Row.of(2));
        assertThat(count.execute().collect()).toIterable().containsExactly(Row.of(2L));
    }

    @Test
    void windowsFireByTheSourcesWatermarks() {
        var table = TestTables.create(path, "id INT, ts TIMESTAMP(6)");
        LocalDateTime start = LocalDateTime.parse("2025-01-01T00:00:00.000999");
        table.append(Row.of(1, start.plusSeconds(70)));
        table.append(Row.of(2, start), Row.of(3, start.plusSeconds(59)));
        Sql sql =
                declare(
                        Sql.with(work, Map.of("pipeline.auto-watermark-interval", "10ms")),
                        "calls (id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)",
                        path,
                        ", 'scan.poll-interval' = '20ms', 'scan.parallelism' = '3'");
        String windows =
                "SELECT window_start, COUNT(*) FROM TUMBLE(TABLE calls, DESCRIPTOR(ts), INTERVAL"
                        + " '1' MINUTE) GROUP BY window_start, window_end";
        assertThat(sql.explain(windows).split("Optimized Execution Plan")[1])
                .contains("watermark=[ts]")
                .doesNotContain("WatermarkAssigner");
        try (Sql.Running running = sql.follow(windows)) {
            assertThat(running.take(1)).containsExactly("2025-01-01T00:00, 2");
            table.append(Row.of(4, start.plusSeconds(130)));
            assertThat(running.take(1)).containsExactly("2025-01-01T00:01, 1");
        }
    }

    @Test
    void twoSinksResubmittedFromASavepointClaimAllState() throws Exception {
        var input = TestTables.create(path, "id INT, at_ TIMESTAMP_LTZ(6)");
        input.append(Row.of(1, Instant.EPOCH));
        JobClient first = startCopies(Map.of());
        awaitCopies("[1]");
        String savepoint =
                first.stopWithSavepoint(false, work.toUri().toString(), SavepointFormatType.DEFAULT)
                        .get();

        input.append(Row.of(2, Instant.EPOCH));
        startCopies(Map.of("execution.state-recovery.path", savepoint));
        awaitCopies("[1]", "[2]");
    }

    private JobClient startCopies(Map<String, String> settings) {
        Sql sql = Sql.streaming(work);
        settings.forEach(sql::set);
        declare(sql, "calls (id INT)", path, ", 'scan.poll-interval' = '20ms'");
        declare(sql, "a (id INT)", work.resolve("a"), "");
        declare(sql, "b (id INT)", work.resolve("b"), "");
        return sql.start(
                "EXECUTE STATEMENT SET BEGIN INSERT INTO a SELECT id FROM calls;"
                        + " INSERT INTO b SELECT id FROM calls; END");
    }

    private void awaitCopies(String... lines) {
        for (String copy : List.of("a", "b")) {
            var table = TestTables.open(work.resolve(copy));
            Await.until("the sink creates " + copy, table.log()::tableExists);
            Await.untilAsserted(() -> assertThat(table.lines()).containsExactly(lines));
        }
    }
}
