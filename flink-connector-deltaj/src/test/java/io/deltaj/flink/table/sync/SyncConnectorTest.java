package io.deltaj.flink.table.sync;

import static io.deltaj.testing.DebeziumRecord.change;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.DebeziumRecord;
import io.deltaj.testing.Sql;

import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.runtime.partitioner.ForwardPartitioner;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.bridge.java.internal.StreamTableEnvironmentImpl;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

class SyncConnectorTest {
    private static final String COLUMNS = "`key` STRING, `value` STRING";
    private static final String FORMAT = "'format' = 'debezium-json'";
    private static final String INSERT = "INSERT INTO mirror SELECT * FROM changes";

    @TempDir Path lake;

    @Test
    void twoInsertsOfABatchShareTheWriters() {
        Sql sql = Sql.batch(lake);
        declare(
                sql,
                "`VALUE` STRING, `Key` STRING",
                "'format' = ' Debezium-JSON ', 'sink.parallelism' = '2', 'sync.exclude' = '.*audit', 'sink.on-bad-row' = 'reject'");

        sql.run(
                "EXECUTE STATEMENT SET BEGIN INSERT INTO mirror (`Key`, `VALUE`) %s; INSERT INTO mirror (`Key`, `VALUE`) %s; END",
                DebeziumRecord.values(
                        change("t", "c", "{'id':1}", null, "{'id':1,'n':1,'tags':[1]}"),
                        change("t", "c", "{'id':2}", null, "{'id':2,'n':0.5,'tags':[]}"),
                        change("t", "c", "{'id':3}", null, "{'id':3,'n':'many'}"),
                        change("audit", "x", null, null, null)),
                DebeziumRecord.values(
                        change("t", "c", "{'id':4}", null, "{'id':4,'n':4,'tags':[4]}"),
                        change("t", "u", null, null, "{'id':4}")));

        assertThat(sql.rows("SELECT id, CAST(n AS DOUBLE), CARDINALITY(tags) FROM public.t"))
                .containsExactly("1, 1.0, 1", "2, 0.5, 0", "4, 4.0, 1");
        assertThat(sql.rows("SELECT COUNT(*) FROM public.`t$rejected`")).containsExactly("2");
        assertThat(sql.rows("SHOW TABLES IN public")).containsExactly("t");
    }

    @Test
    void aCompiledPlanKeepsEachSourceSubtaskOnOnePathAndGivesEveryStepAUid() throws IOException {
        Sql sql = session("'scan.parallelism' = '3'").set("parallelism.default", "2");
        sql.run(
                "CREATE TABLE mirror (%s) WITH ('connector' = 'deltaj-sync', %s, 'warehouse' = '%s', 'sink.parallelism' = '5')",
                COLUMNS, FORMAT, lake);

        for (String insert : List.of(INSERT, INSERT + " WHERE `key` <> 'x'")) {
            String plan = sql.tables().compilePlanSql(insert).asJsonString();
            var tables = (StreamTableEnvironmentImpl) sql.tables();
            var planner = tables.getPlanner();
            StreamGraph graph =
                    tables.execEnv()
                            .generateStreamGraph(
                                    planner.translatePlan(
                                            planner.loadPlan(PlanReference.fromJsonString(plan))));

            StreamNode step = graph.getStreamNode(graph.getSourceIDs().iterator().next());
            while (!step.getOperatorName().contains("Events")) {
                assertThat(step.getOutEdges().get(0).getPartitioner())
                        .isInstanceOf(ForwardPartitioner.class);
                step = graph.getTargetVertex(step.getOutEdges().get(0));
            }
            assertThat(step.getParallelism()).isEqualTo(3);
            assertThat(graph.getTargetVertex(step.getOutEdges().get(0)).getParallelism())
                    .isEqualTo(5);
            assertThat(graph.getStreamNodes())
                    .allSatisfy(
                            node ->
                                    assertThat(node.getTransformationUID())
                                            .as(node.getOperatorName())
                                            .isNotNull());
        }
    }

    @Test
    void explainingWritesNothingAndShowsNoSecret() {
        Sql sql = session("'number-of-rows' = '1'");
        declare(sql, COLUMNS, FORMAT + ", 'azure.account-key' = 'aGlkZGVu'");

        assertThat(sql.rows("EXPLAIN JSON_EXECUTION_PLAN " + INSERT).get(0))
                .contains("deltaj-sync")
                .doesNotContain("aGlkZGVu");
        assertThat(sql.tables().compilePlanSql(INSERT).asJsonString()).doesNotContain("aGlkZGVu");
        assertThat(sql.error("SELECT * FROM mirror"))
                .contains("can only be written", "CREATE CATALOG")
                .doesNotContain("aGlkZGVu");
        assertThat(lake).isEmptyDirectory();
    }

    @Test
    void aWrongDeclarationIsRefusedWithoutItsSecrets() {
        Sql sql = session("'number-of-rows' = '1'");
        Map<List<String>, String> causes =
                Map.of(
                        List.of(COLUMNS, "'sync.include' = '.*'"), "Set 'format' = 'debezium-json'",
                        List.of(COLUMNS, "'format' = 'json'"), "cannot read the 'format' 'json'",
                        List.of(COLUMNS, FORMAT + ", 'debezium-json.schema-include' = 'true'"),
                                "tells by itself",
                        List.of(
                                        COLUMNS,
                                        FORMAT
                                                + ", 'debezium-json.unavailable-value-placeholder' = 'hex:x'"),
                                "hexadecimal",
                        List.of(COLUMNS, FORMAT + ", 'sync.inclde' = 'a'"), "'sync.include'",
                        List.of("k STRING, `value` STRING", FORMAT), "no column `key`",
                        List.of("`key` STRING, `value` STRING NOT NULL", FORMAT),
                                "must take any text and null",
                        List.of("`key` VARCHAR(9), `value` STRING", FORMAT), "is VARCHAR(9)",
                        List.of(COLUMNS + ", PRIMARY KEY (`key`) NOT ENFORCED", FORMAT),
                                "declares a PRIMARY KEY");

        causes.forEach(
                (declaration, cause) -> {
                    declare(
                            sql,
                            declaration.get(0),
                            declaration.get(1) + ", 'azure.account-key' = 'aGlkZGVu'");
                    assertThat(sql.error(INSERT)).contains(cause).doesNotContain("aGlkZGVu");
                });
        declare(sql, "`value` STRING", FORMAT);
        assertThat(sql.error("INSERT INTO mirror SELECT `value` FROM changes"))
                .contains("needs the key and the value");
        assertThat(
                        sql.error(
                                "CREATE TABLE lake.`default`.mirror (%s) WITH ('connector' = 'deltaj-sync')",
                                COLUMNS))
                .contains("Declare a 'deltaj-sync' table with CREATE TEMPORARY TABLE");
    }

    @Test
    void aQueryThatLosesTheKeyOrTheOrderIsRefused() {
        Sql sql = session("'number-of-rows' = '1'");
        declare(sql, COLUMNS, FORMAT + ", 'azure.account-key' = 'aGlkZGVu'");

        assertThat(sql.error("INSERT INTO mirror (`value`) SELECT `value` FROM changes"))
                .contains("Pass each Kafka record's key")
                .doesNotContain("aGlkZGVu");
        assertThat(
                        sql.error(
                                "INSERT INTO mirror SELECT `key`, MAX(`value`) FROM changes GROUP BY `key`"))
                .contains("the query has updates");
        assertThat(
                        sql.error(
                                "INSERT INTO mirror SELECT a.* FROM changes a JOIN changes b ON a.`key` = b.`key`"))
                .contains("must stay in order, but the query joins them");
        sql.tables()
                .createTemporaryView(
                        "spread",
                        sql.tables().toDataStream(sql.tables().from("changes")).rebalance());
        assertThat(sql.error("INSERT INTO mirror SELECT * FROM spread"))
                .contains("the query shuffles them");
    }

    private Sql session(String sourceOption) {
        return Sql.streaming(lake)
                .run("USE CATALOG default_catalog")
                .run(
                        "CREATE TABLE changes (%s) WITH ('connector' = 'datagen', %s)",
                        COLUMNS, sourceOption);
    }

    private void declare(Sql sql, String columns, String options) {
        sql.run("DROP TEMPORARY TABLE IF EXISTS mirror");
        sql.run(
                "CREATE TEMPORARY TABLE mirror (%s) WITH ('connector' = 'deltaj-sync', 'warehouse' = '%s', %s)",
                columns, lake, options);
    }
}
