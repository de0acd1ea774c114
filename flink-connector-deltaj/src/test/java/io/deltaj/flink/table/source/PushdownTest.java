package io.deltaj.flink.table.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.api.CompiledPlan;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** The table has one file for each of ten partitions, with the ids 10p and 10p + 1. */
class PushdownTest {
    private final FaultyStorage storage = new FaultyStorage();
    @TempDir Path warehouse;
    private TestTables.Table table;
    private Sql sql;

    @BeforeEach
    void write() {
        table =
                TestTables.create(
                        warehouse.resolve("default.db/t"),
                        "id INT, s ROW<a INT, b STRING>, s_a INT, p INT",
                        TestTables.DELETION_VECTORS,
                        "p");
        table.append(
                IntStream.range(0, 20)
                        .map(i -> i / 2 * 10 + i % 2)
                        .mapToObj(id -> Row.of(id, Row.of(-id, "b" + id), id + 1000, id / 10))
                        .toList());
        sql =
                Sql.batch(warehouse)
                        .run(
                                "CREATE CATALOG watched WITH ('type' = 'deltaj', 'warehouse' ="
                                        + " '%s')",
                                storage.path(warehouse))
                        .run("USE CATALOG watched");
    }

    private long filesRead() {
        return storage.takeCalls().stream()
                .filter(call -> call.is(FaultyStorage.Op.OPEN, "/t/p="))
                .map(FaultyStorage.Call::path)
                .distinct()
                .count();
    }

    @Test
    void filtersSkipFilesAndStayInThePlan() {
        String query = "SELECT s.b, s_a FROM t WHERE p < 5 AND s.a < -30";
        assertThat(sql.explain(query).split("Optimized Execution Plan")[1])
                .contains("filter=[", "where=[");
        assertThat(sql.rows(query)).containsExactly("b31, 1031", "b40, 1040", "b41, 1041");
        assertThat(filesRead()).isEqualTo(2);
    }

    @Test
    void nestedFieldsAreProjectedBesideAColumnOfTheSameName() {
        String query = "SELECT s.a, s_a FROM t";
        assertThat(sql.explain(query)).containsPattern("project=\\[s_a, s_a_?\\$?\\d");
        assertThat(sql.rows(query)).hasSize(20).contains("-91, 1091");
    }

    @Test
    void mergedScansWithOverlappingProjectionsKeepTheirValues() {
        assertThat(
                        sql.rows(
                                """
                                SELECT x.s, y.a, y.s_a FROM (SELECT id, s FROM t) AS x
                                JOIN (SELECT id, s.a, s_a FROM t) AS y ON x.id = y.id + 91
                                """))
                .containsExactly("+I[-91, b91], 0, 1000");
    }

    @Test
    void aLimitEndsTheReadEarly() {
        assertThat(
                        sql.rows(
                                "SELECT id FROM t /*+ OPTIONS('scan.parallelism' = '1') */ WHERE p"
                                        + " > 0 LIMIT 3"))
                .hasSize(3)
                .doesNotContain("0", "1");
        assertThat(filesRead()).isLessThan(9);
    }

    @Test
    void countComesFromTheLogWhileEveryFileHasStatistics() {
        table.delete(row -> row.getField(0).equals(11));
        assertThat(sql.rows("SELECT COUNT(*), COUNT(1) FROM t")).containsExactly("19, 19");
        assertThat(sql.rows("SELECT COUNT(*) FROM `t@v0`")).containsExactly("0");
        assertThat(sql.rows("SELECT COUNT(*) FROM t WHERE p IN (1, 2)")).containsExactly("3");
        assertThat(filesRead()).isZero();
        assertThat(sql.rows("SELECT COUNT(*) FROM `t$changes`")).containsExactly("21");

        sql.run("CREATE TABLE counts (n BIGINT)");
        CompiledPlan plan =
                sql.tables().compilePlanSql("INSERT INTO counts SELECT COUNT(*) FROM t");
        table.commit(
                "WRITE",
                table.write(List.of(Row.of(null, null, 0, 0))).stream()
                        .map(file -> file.withStats(null))
                        .toList());
        assertThat(sql.rows("SELECT COUNT(*) FROM t")).containsExactly("20");
        assertThatThrownBy(
                        () ->
                                sql.tables()
                                        .executePlan(
                                                PlanReference.fromJsonString(plan.asJsonString())))
                .hasStackTraceContaining("Compile the plan again");
    }

    @Test
    void otherAggregatesReadTheRows() {
        table.append(Row.of(null, null, 0, 0));
        assertThat(
                        sql.rows(
                                """
                                SELECT COUNT(id) FROM t
                                UNION ALL SELECT COUNT(*) FROM t WHERE id = 0
                                UNION ALL SELECT COUNT(*) FROM (SELECT id FROM t LIMIT 4)
                                UNION ALL SELECT MAX(n) FROM (SELECT COUNT(*) AS n FROM t GROUP BY p)
                                """))
                .containsExactly("1", "20", "3", "4");
    }

    @Test
    void aFilterIsNeverLeftToAPartitioningThatTheTableLacks() {
        sql.run(
                "CREATE TEMPORARY TABLE wrong (id INT) PARTITIONED BY (id) WITH ('connector' ="
                        + " 'deltaj', 'path' = '%s')",
                table.path());
        assertThat(sql.error("SELECT * FROM wrong WHERE id = 1")).contains("partitioned by [p]");
    }

    @Test
    void aLookupJoinObeysAPartitionFilter() {
        sql.run(
                "CREATE TEMPORARY VIEW ids AS SELECT id, PROCTIME() AS now_ FROM (VALUES 10, 20) AS"
                        + " v (id)");
        assertThat(
                        sql.rows(
                                "SELECT s_a FROM ids JOIN t FOR SYSTEM_TIME AS OF ids.now_ ON"
                                        + " ids.id = t.id WHERE t.p > 1"))
                .containsExactly("1020");
    }

    @Test
    void thePlannerLearnsTheRowCount() {
        assertThat(sql.tables().explainSql("SELECT * FROM t", ExplainDetail.ESTIMATED_COST))
                .contains("rowcount = 20.0");
    }

    @Test
    void aJoinPrunesPartitionsWhileItRuns() {
        TestTables.create(warehouse.resolve("default.db/d"), "p INT, name STRING")
                .append(Row.of(3, "wanted"), Row.of(4, "other"));
        String join = "SELECT id FROM t JOIN d ON t.p = d.p WHERE d.name = 'wanted'";
        assertThat(sql.explain(join)).contains("DynamicFilteringDataCollector");
        assertThat(sql.rows(join)).containsExactly("30", "31");
        assertThat(filesRead()).isEqualTo(1);
    }

    @Test
    void aLowerBoundOnDoublesSkipsTheFilesThatHaveNoNaN() {
        TestTables.Table scores =
                TestTables.create(warehouse.resolve("default.db/scores"), "id INT, score DOUBLE");
        scores.append(Row.of(1, 0.5), Row.of(2, 1.5));
        scores.append(Row.of(3, 0.5), Row.of(4, Double.NaN));
        scores.append(Row.of(5, 2.5));

        assertThat(sql.rows("SELECT id FROM scores WHERE score > 1.5")).containsExactly("4", "5");
        assertThat(
                        storage.takeCalls().stream()
                                .filter(call -> call.is(FaultyStorage.Op.OPEN, "/scores/part-"))
                                .map(FaultyStorage.Call::path)
                                .distinct())
                .hasSize(2);
    }
}
