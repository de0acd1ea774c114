package io.deltaj.flink.sink;

import static io.deltaj.testing.TestTables.row;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.action.ActionJson;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.testing.OtherEngine;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.api.PlanReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** What a sink requires of the folder or the table that it finds. */
class TargetTableTest extends SinkFixture {
    @Test
    void noSinkIsBuiltOverForeignFiles() throws Exception {
        Path foreign = addForeignFile();

        for (DeltaSinkBuilder sink :
                List.of(
                        sink(),
                        sink().overwrite(),
                        sink().createWithData(),
                        sink().replaceTable())) {
            assertThatThrownBy(sink::build).hasMessageContaining(foreign.getFileName().toString());
        }
        assertThat(
                        Sql.batch(path.resolveSibling("lake"))
                                .run(
                                        "CREATE TEMPORARY TABLE p (id INT) WITH ('connector' = 'deltaj', 'path' = '%s')",
                                        path)
                                .error("INSERT INTO p VALUES (1)"))
                .contains("belong to no Delta table");
        assertThat(version()).isEqualTo(-1);
    }

    @Test
    void foreignFilesThatComeAfterTheSinkWasBuiltStopTheCreation() throws Exception {
        SinkHarness append = batch(sink());
        SinkHarness create = batch(sink().createWithData()).start(1).write(calls(1));

        addForeignFile();

        assertThatThrownBy(() -> append.start(1)).hasMessageContaining("belong to no Delta table");
        assertThatThrownBy(create::endInput).hasMessageContaining("belong to no Delta table");
        assertThat(version()).isEqualTo(-1);
    }

    @Test
    void filesOfAFailedCreateTableAsDoNotStopTheNext() throws Exception {
        DeltaSinkBuilder sink = sink().partitionBy("city").primaryKey("id").createWithData();
        store.before(atNextCommit(SinkFixture::crash));
        assertThatThrownBy(() -> insert(sink, calls(1, 1, 2))).isInstanceOf(Crash.class);
        assertThat(dataFiles()).isNotEmpty();

        insert(sink, calls(3));

        assertThat(ids()).containsExactly(3);
    }

    @ParameterizedTest
    @CsvSource({
        "delta.constraints.positive, id > 1",
        "delta.constraints.small, id < 9",
        "delta.appendOnly, true",
        "delta.logRetentionDuration, interval 8 days",
        "delta.feature.deletionVectors, supported",
        "deltaj.expression-time-zone, Europe/Oslo"
    })
    void propertyThatTheTableLacksIsRefusedWithItsAlterTable(String key, String value)
            throws Exception {
        createWithProperties();

        assertThatThrownBy(sink().option(key, value)::build)
                .hasMessageContaining(
                        "ALTER TABLE delta.`%s` SET ('%s' = '%s')", store.path(path), key, value);
    }

    @Test
    void equalPropertiesInAnotherSpellingPass() throws Exception {
        createWithProperties();

        insert(
                sink().option("delta.constraints.POSITIVE", "(`ID`>0)")
                        .option("delta.logretentionduration", "1 week")
                        .option("delta.appendOnly", "FALSE")
                        .option("delta.minWriterVersion", "2"),
                calls(1));

        assertThat(ids()).containsExactly(1);
    }

    @Test
    void sqlRefusesADeclaredOrHintedPropertyUntilTheNamedStatementHasRun() {
        Sql sql = Sql.batch(path.getParent()).run("CREATE TABLE t (id INT)");
        sql.run("CREATE TEMPORARY TABLE w WITH ('delta.constraints.c' = 'id > 0') LIKE t");

        assertThat(
                        sql.error(
                                "INSERT INTO t /*+ OPTIONS('delta.appendOnly' = 'true') */ VALUES (1)"))
                .contains("'delta.appendOnly' is not set");
        assertThat(sql.error("UPDATE w SET id = -1")).contains("'delta.constraints.c' is not set");
        for (String statement : List.of("DELETE FROM t %s", "UPDATE t %s SET id = -1")) {
            assertThat(sql.error(statement, "/*+ OPTIONS('delta.appendOnly' = 'true') */"))
                    .contains("'delta.appendOnly' is not set");
        }
        assertThat(sql.error("TRUNCATE TABLE w")).contains("'delta.constraints.c' is not set");
        String error = sql.error("INSERT INTO w VALUES (-1)");

        sql.run(error.substring(error.indexOf("ALTER TABLE"), error.indexOf("').") + 2));
        assertThat(sql.explain("INSERT INTO w VALUES (1)")).contains("Sink");
    }

    @Test
    void compiledPlanRefusesAHintButOutlivesAChangeOfTheTablesProperties() throws Exception {
        Sql sql =
                Sql.streaming(path.getParent())
                        .run("CREATE TABLE t (id INT) WITH ('delta.checkpointInterval' = '7')");
        assertThatThrownBy(
                        () ->
                                sql.tables()
                                        .compilePlanSql(
                                                "INSERT INTO t /*+ OPTIONS('delta.appendOnly' = 'true') */ VALUES (1)"))
                .hasStackTraceContaining("'delta.appendOnly' is not set");
        String plan = sql.tables().compilePlanSql("INSERT INTO t VALUES (1)").asJsonString();

        sql.run("ALTER TABLE t SET ('delta.checkpointInterval' = '8')");
        sql.tables().executePlan(PlanReference.fromJsonString(plan)).await();

        assertThat(TestTables.open(path.resolveSibling("default.db/t")).ids()).containsExactly(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "false"})
    void replaceSetsPropertiesThatDifferFromTheOldTables(String atomic) {
        Sql sql = Sql.batch(path.getParent()).set("table.rtas-ctas.atomicity-enabled", atomic);
        sql.run("CREATE TABLE t (id INT) WITH ('delta.checkpointInterval' = '7')");

        sql.run("REPLACE TABLE t WITH ('delta.checkpointInterval' = '8') AS SELECT 1 AS id");

        assertThat(
                        TestTables.open(path.resolveSibling("default.db/t"))
                                .snapshot()
                                .getMetadata()
                                .configuration())
                .containsEntry("delta.checkpointInterval", "8");
    }

    @Test
    void sinkThatLosesTheRaceToCreateNeedsItsPropertiesInTheWinnersTable() throws Exception {
        SinkHarness loser = streaming(sink().option("delta.constraints.c", "id > 0"));
        SinkHarness winner = streaming(sink().option("delta.checkpointInterval", "7")).start(1);

        assertThatThrownBy(() -> loser.start(1))
                .hasMessageContaining("'delta.constraints.c' is not set");

        // A property that is altered later does not keep a job from restarting.
        OtherEngine.alter(path, metadata -> metadata.withProperty("delta.checkpointInterval", "8"));
        winner.start(1).write(calls(1)).checkpoint();
        assertThat(ids()).containsExactly(1);
    }

    @Test
    void filesThatTheCommitterRewritesKeepStatisticsOfClusteringColumns() throws Exception {
        insert(sink().option("delta.dataSkippingNumIndexedCols", "1"));
        Files.write(
                path.resolve("_delta_log/00000000000000000001.json"),
                List.of(
                        ActionJson.toJson(
                                new Protocol(
                                        1, 7, Set.of(), Set.of("clustering", "domainMetadata"))),
                        ActionJson.toJson(
                                DomainMetadata.of(
                                        "delta.clustering",
                                        "{\"clusteringColumns\":[[\"city\"]]}"))));
        SinkHarness job = batch(sink()).start(1).write(row(1, "Oslo"));
        OtherEngine.alter(path, metadata -> metadata.withProperty("delta.constraints.c", "id > 0"));

        job.endInput();

        assertThat(dataFiles()).as("the file and its rewrite").hasSize(2);
        assertThat(table.snapshot().getAllFiles())
                .singleElement()
                .extracting(AddFile::stats)
                .asString()
                .contains("\"city\":\"Oslo\"");
    }

    private void createWithProperties() throws Exception {
        insert(
                sink().option("delta.constraints.positive", "id > 0")
                        .option("delta.logRetentionDuration", "interval 7 days"));
    }

    private Path addForeignFile() throws Exception {
        return Files.writeString(
                Files.createDirectories(path.resolve("city=Oslo")).resolve("000000_0"), "1");
    }
}
