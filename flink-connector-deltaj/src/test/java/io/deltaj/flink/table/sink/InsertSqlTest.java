package io.deltaj.flink.table.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.Schemas;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.bridge.java.internal.StreamTableEnvironmentImpl;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;

class InsertSqlTest {
    private static final String ATOMIC = "table.rtas-ctas.atomicity-enabled";
    private static final String FAILING =
            "SELECT CAST(s AS INT) AS n FROM (VALUES ('1'), ('x')) AS v(s)";

    @TempDir Path warehouse;

    @Test
    void emptyOverwriteEmptiesThePartitionThatTheSessionZoneMeans() {
        Instant nineInOslo = Instant.parse("2025-01-01T08:00:00Z");
        Instant nineInUtc = Instant.parse("2025-01-01T09:00:00Z");
        Table table = TestTables.create(path("t"), "id INT, h TIMESTAMP_LTZ(6)", "h");
        table.append(Row.of(1, nineInOslo), Row.of(2, nineInUtc));

        Sql.batch(warehouse)
                .set("table.local-time-zone", "Europe/Oslo")
                .run(
                        "INSERT OVERWRITE t PARTITION (h = '2025-01-01 09:00:00')"
                                + " SELECT id FROM t WHERE id > 9");

        assertThat(table.rows()).containsExactly(Row.of(2, nineInUtc));
    }

    @Test
    void overwriteWithACountFromTheLogConflictsWithRowsThatItDidNotCount() {
        Table table = TestTables.create(path("t"), "id BIGINT");
        table.append(Row.of(7L));
        var environment = TestCluster.environment(Map.of("execution.runtime-mode", "batch"));
        var tables = StreamTableEnvironment.create(environment);
        tables.executeSql(
                "CREATE TABLE t (id BIGINT) WITH ('connector' = 'deltaj', 'path' = '%s')"
                        .formatted(path("t")));
        DataStream<Row> count = tables.toDataStream(tables.sqlQuery("SELECT COUNT(*) FROM t"));
        table.append(Row.of(8L));
        tables.createTemporaryView("counted", count);
        tables.createStatementSet()
                .addInsertSql("INSERT OVERWRITE t SELECT * FROM counted")
                .attachAsDataStream();

        assertThatThrownBy(environment::execute)
                .hasStackTraceContaining("conflicting write: version 2");
        assertThat(table.rows()).containsExactlyInAnyOrder(Row.of(7L), Row.of(8L));
    }

    @Test
    void unboundedOverwriteIsRefused() {
        Sql sql = Sql.streaming(warehouse).run("CREATE TABLE t (id INT)");

        assertThat(sql.error("INSERT OVERWRITE t SELECT * FROM t")).contains("bounded");
    }

    @Test
    void columnsLeftOutOfTheListGetTheirDefaultsAndGeneratedValues() {
        StructField twice =
                field("twice INT").withMetadata(FieldKeys.GENERATION_EXPRESSION, "id * 2");
        StructField city = field("city STRING").withMetadata(FieldKeys.CURRENT_DEFAULT, "'Oslo'");
        Table table =
                TestTables.create(path("t"), Schemas.of("id INT").add(twice).add(city), Map.of());

        Sql.batch(warehouse)
                .run(
                        "EXECUTE STATEMENT SET BEGIN INSERT INTO t (id) VALUES (1); INSERT INTO t"
                                + " (city, id) VALUES (CAST(NULL AS STRING), 2); END");

        assertThat(table.rows())
                .containsExactlyInAnyOrder(Row.of(1, 2, "Oslo"), Row.of(2, 4, null));
    }

    @Test
    void keyedTableTakesPlainInsertsAndAChangelogWithoutOnConflict() {
        Sql sql = Sql.streaming(warehouse);
        sql.run("CREATE TABLE k (word STRING PRIMARY KEY NOT ENFORCED, n BIGINT)");

        sql.run("INSERT INTO k VALUES ('a', 9), ('z', 1), ('z', 2)");
        sql.run(
                "INSERT INTO k SELECT w, COUNT(*) FROM (VALUES ('a'), ('b'), ('a'), ('c'), ('c'),"
                        + " ('c')) AS v(w) GROUP BY w HAVING COUNT(*) < 3");

        assertThat(TestTables.open(path("k")).rows())
                .containsExactlyInAnyOrder(Row.of("a", 2L), Row.of("b", 1L), Row.of("z", 2L));
    }

    @Test
    void keyedTableThatOverwritesItselfLosesItsRepeatedKeys() {
        Sql sql = Sql.batch(warehouse).run("CREATE TABLE k (id INT PRIMARY KEY NOT ENFORCED)");
        TestTables.open(path("k")).append(Row.of(1), Row.of(2), Row.of(1));

        sql.run("INSERT OVERWRITE k SELECT * FROM k");

        assertThat(TestTables.open(path("k")).rows())
                .containsExactlyInAnyOrder(Row.of(1), Row.of(2));
    }

    @Test
    void aColumnListMayLeaveOutANotNullColumnThatIsGenerated() {
        StructField twice =
                new StructField("twice", PrimitiveType.INTEGER, false)
                        .withMetadata(FieldKeys.GENERATION_EXPRESSION, "id * 2");
        Table table =
                TestTables.create(
                        path("t"),
                        StructType.of(new StructField("id", PrimitiveType.INTEGER, true), twice),
                        Map.of());

        Sql.batch(warehouse).run("INSERT INTO t (id) VALUES (4)");

        assertThat(table.rows()).containsExactly(Row.of(4, 8));
    }

    @Test
    void deleteThatCarriesOnlyItsKeyPassesANotNullColumn() {
        Sql sql = Sql.streaming(warehouse).set("table.exec.sink.not-null-enforcer", "DROP");
        sql.run("CREATE TABLE k (id INT PRIMARY KEY NOT ENFORCED, name STRING NOT NULL)");
        DataStream<Row> changes =
                ((StreamTableEnvironmentImpl) sql.tables())
                        .execEnv()
                        .fromData(
                                Types.ROW_NAMED(
                                        new String[] {"id", "name"}, Types.INT, Types.STRING),
                                Row.of(1, "Ada"),
                                Row.of(2, "Bo"),
                                Row.ofKind(RowKind.DELETE, 1, null));
        Schema schema =
                Schema.newBuilder()
                        .column("id", "INT NOT NULL")
                        .column("name", "STRING")
                        .primaryKey("id")
                        .build();
        sql.tables()
                .createTemporaryView(
                        "changes",
                        sql.tables()
                                .fromChangelogStream(changes, schema, ChangelogMode.upsert(true)));

        sql.run("INSERT INTO k SELECT * FROM changes");

        assertThat(TestTables.open(path("k")).rows()).containsExactly(Row.of(2, "Bo"));
    }

    @Test
    void changelogWithAnotherKeyPassesOnceOnConflictIsNotRequired() {
        Sql sql = Sql.streaming(warehouse).set("table.exec.sink.require-on-conflict", "false");
        sql.run("CREATE TABLE k (n BIGINT PRIMARY KEY NOT ENFORCED, word STRING)");

        sql.run(
                "INSERT INTO k SELECT COUNT(*), w FROM (VALUES ('a'), ('b'), ('a')) AS v(w) GROUP"
                        + " BY w");

        assertThat(TestTables.open(path("k")).rows())
                .containsExactlyInAnyOrder(Row.of(2L, "a"), Row.of(1L, "b"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "false"})
    void replaceIsOneCommitAndAFailedOneLeavesTheTableWhole(String atomic) {
        Table table = TestTables.create(path("t"), "`my id` INT, city STRING", "city");
        table.append(Row.of(1, "Oslo"));
        String id = table.snapshot().getMetadata().id();
        Sql sql = Sql.batch(warehouse).set(ATOMIC, atomic);

        assertThat(sql.error("REPLACE TABLE t AS " + FAILING)).contains("'x'");
        assertThat(table.rows()).containsExactly(Row.of(1, "Oslo"));
        sql.run(
                "REPLACE TABLE t (PRIMARY KEY (k) NOT ENFORCED) COMMENT 'new'"
                        + " AS SELECT COALESCE(city, '') AS k, `my id` + 1 AS n FROM t");

        assertThat(table.snapshot().getVersion()).isEqualTo(2);
        assertThat(table.snapshot().getMetadata().id()).isEqualTo(id);
        assertThat(table.rows()).containsExactly(Row.of("Oslo", 2));
        assertThat(table.rows(1)).containsExactly(Row.of(1, "Oslo"));
        assertThat(sql.rows("SHOW CREATE TABLE t").get(0)).contains("PRIMARY KEY (`k`)", "'new'");
    }

    @Test
    void atomicCreateLeavesATableWithItsRowsOrNone() {
        Sql sql = Sql.batch(warehouse).set(ATOMIC, "true");

        sql.error("CREATE TABLE t AS " + FAILING);
        assertThat(sql.rows("SHOW TABLES")).isEmpty();
        sql.run("CREATE TABLE t (PRIMARY KEY (`a b`) NOT ENFORCED) AS SELECT 1 AS `a b`");
        sql.run("CREATE TABLE IF NOT EXISTS t AS SELECT 2 AS `a b`");

        assertThat(sql.error("CREATE TABLE t AS SELECT 3 AS n")).contains("exists already");
        assertThat(sql.error("CREATE TABLE nowhere.t AS SELECT 3 AS n")).contains("nowhere");
        assertThat(sql.rows("SHOW CREATE TABLE t").get(0)).contains("PRIMARY KEY (`a b`)");
        assertThat(TestTables.open(path("t")).rows(0)).containsExactly(Row.of(1));
        assertThat(TestTables.open(path("t")).snapshot().getVersion()).isZero();
    }

    private Path path(String table) {
        return warehouse.resolve("default.db").resolve(table);
    }

    private static StructField field(String column) {
        return Schemas.of(column).get(0);
    }
}
