package io.deltaj.flink.table.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.action.Metadata;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;

class ExistingDdlTest {
    @TempDir private Path folder;

    @Test
    void aStreamingJobEndsUnlessTheModeSaysOtherwiseAndLatestIncludesTheLastCommit() {
        Table table = TestTables.create(path(), "id INT");
        table.append(Row.of(1));
        table.append(Row.of(2));
        Sql sql =
                declare(
                        Sql.streaming(folder),
                        "(id INT, _change_type STRING METADATA VIRTUAL)",
                        "");

        assertThat(sql.rows("SELECT id FROM t")).containsExactly("1", "2");
        assertThat(
                        sql.rows(
                                "SELECT * FROM t /*+ OPTIONS('startingVersion' = '2', 'readChangeFeed' = 'true') */"))
                .containsExactly("2, insert");
        try (Sql.Running query =
                sql.follow(
                        "SELECT id FROM t /*+ OPTIONS('mode' = 'streaming', 'startingVersion' = 'latest', 'updateCheckIntervalMillis' = '20') */")) {
            assertThat(query.take(1)).containsExactly("2");
            table.append(Row.of(3));
            assertThat(query.take(1)).containsExactly("3");
        }
        assertThat(sql.error("SELECT * FROM t /*+ OPTIONS('versionAsof' = '1') */"))
                .contains("Did you mean 'versionAsOf'");
        assertThat(sql.error("SELECT * FROM t /*+ OPTIONS('readChangeFeed' = 'true') */"))
                .contains("'mode' is 'batch'");
        assertThat(
                        declare(Sql.batch(folder), "(id INT)", "")
                                .error("SELECT * FROM t /*+ OPTIONS('mode' = 'streaming') */"))
                .contains("a batch job cannot");
    }

    @Test
    void timestampsOfVersion3AreInstantsInUtcWhateverTheSessionsZone() {
        Sql sql =
                declare(
                        Sql.batch(folder).set("table.local-time-zone", "Asia/Tokyo"),
                        "(id INT, seen TIMESTAMP(3), more ROW<times ARRAY<TIMESTAMP(6)>>, shift TIMESTAMP(6)) PARTITIONED BY (shift)",
                        "");
        sql.run(
                "INSERT INTO t PARTITION (shift = '2025-02-01 08:00:00') VALUES"
                        + " (1, TIMESTAMP '2025-02-01 08:30:00', ROW(ARRAY[TIMESTAMP '2025-02-01 08:31:00'])),"
                        + " (2, TIMESTAMP '2025-02-01 09:30:00', ROW(ARRAY[TIMESTAMP '2025-02-01 09:31:00']))");
        sql.run(
                "UPDATE t SET seen = TIMESTAMP '2025-02-01 10:00:00' WHERE seen = TIMESTAMP '2025-02-01 09:30:00'");

        Table table = TestTables.open(path());
        assertThat(table.rows())
                .containsExactlyInAnyOrder(
                        Row.of(
                                1,
                                at("08:30"),
                                Row.of((Object) new Instant[] {at("08:31")}),
                                at("08:00")),
                        Row.of(
                                2,
                                at("10:00"),
                                Row.of((Object) new Instant[] {at("09:31")}),
                                at("08:00")));
        assertThat(
                        sql.rows(
                                "SELECT id, seen FROM t WHERE shift = TIMESTAMP '2025-02-01 08:00:00' AND seen > TIMESTAMP '2025-02-01 09:00:00'"))
                .containsExactly("2, 2025-02-01T10:00");
        Instant inserted =
                Instant.ofEpochMilli(table.log().getSnapshotForVersionAsOf(1).getTimestamp());
        assertThat(
                        sql.rows(
                                "SELECT seen FROM t /*+ OPTIONS('timestampAsOf' = '%s') */",
                                LocalDateTime.ofInstant(inserted, ZoneOffset.UTC)))
                .containsExactly("2025-02-01T08:30", "2025-02-01T09:30");
        sql.run("DELETE FROM t WHERE shift = TIMESTAMP '2025-02-01 08:00:00'");
        assertThat(table.rows()).isEmpty();
    }

    @Test
    void onlyAPartitionThatIsDeclaredAsTimestampIsGivenInUtc() {
        Table table =
                TestTables.create(
                        path(), "id INT, a TIMESTAMP_LTZ(6), b TIMESTAMP_LTZ(6)", "a", "b");
        table.append(Row.of(1, at("08:00"), at("09:00")), Row.of(2, at("09:00"), at("09:00")));

        declare(
                        Sql.batch(folder).set("table.local-time-zone", "Europe/Oslo"),
                        "(id INT, a TIMESTAMP_LTZ(6), b TIMESTAMP(6)) PARTITIONED BY (a, b)",
                        "")
                .run(
                        "INSERT OVERWRITE t PARTITION (a = '2025-02-01 09:00:00', b = '2025-02-01 09:00:00') SELECT id FROM t WHERE id > 9");

        assertThat(table.rows()).containsExactly(Row.of(2, at("09:00"), at("09:00")));
    }

    @Test
    void overwriteInAStreamingSessionConflictsWithRowsThatItDidNotRead() {
        Table table = TestTables.create(path(), "id INT");
        table.append(Row.of(1));
        var environment = TestCluster.environment(Map.of());
        var tables = StreamTableEnvironment.create(environment);
        tables.executeSql(ddl("(id INT)", ""));
        tables.createStatementSet()
                .addInsertSql("INSERT OVERWRITE t SELECT * FROM t")
                .attachAsDataStream();
        table.append(Row.of(2));

        assertThatThrownBy(environment::execute)
                .hasStackTraceContaining("conflicting write: version 2");
        assertThat(table.rows()).containsExactlyInAnyOrder(Row.of(1), Row.of(2));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "flink.hadoop.fs.s3a.secret.key",
                "s3a.access.key",
                "db.Password",
                "session-token"
            })
    void aSecretNeverBecomesAProperty(String key) {
        Sql sql = declare(Sql.batch(folder), "(id INT)", "");

        assertThat(sql.error("ALTER TABLE t SET ('%s' = 'hush')", key))
                .contains("would stand in the log");
        assertThat(sql.run("DROP TABLE t").error(ddl("(id INT)", ", '" + key + "' = 'hush'")))
                .contains("would stand in the log");
        assertThat(metadata().configuration()).isEmpty();
    }

    @Test
    void aStoredLocalTimeIsReadAsOne() {
        TestTables.create(path(), "seen TIMESTAMP(6)")
                .append(Row.of(LocalDateTime.of(2025, 2, 1, 8, 30)));

        assertThat(declare(Sql.batch(folder), "(seen TIMESTAMP)", "").rows("SELECT * FROM t"))
                .containsExactly("2025-02-01T08:30");
    }

    @Test
    void otherKeysAreTablePropertiesAndDroppingLeavesTheTable() {
        Sql sql =
                declare(
                        Sql.batch(folder),
                        "(id INT)",
                        ", 'team' = 'a', 'delta.appendOnly' = 'true', 'fs.azure.account.key.x' = 'hush', 'mode' = 'batch'");
        assertThat(metadata().configuration())
                .isEqualTo(Map.of("team", "a", "delta.appendOnly", "true"));
        assertThat(metadata().name()).isEqualTo("t");

        sql.run("ALTER TABLE t SET ('team' = 'b')").run("ALTER TABLE t RESET ('delta.appendOnly')");
        assertThat(sql.error("ALTER TABLE t ADD city STRING")).contains("alters only options");
        assertThat(sql.error("ALTER TABLE t SET ('table-path' = 'other')"))
                .contains("cannot be changed");
        sql.run("ALTER TABLE t RENAME TO u").run("DROP TABLE u");
        assertThat(metadata().configuration()).isEqualTo(Map.of("team", "b"));

        assertThat(sql.error(ddl("(id INT)", ", 'team' = 'c'"))).contains("'team' is 'b', not 'c'");
        assertThat(sql.error(ddl("(id STRING)", ""))).contains("`id`", "cannot be read as");
        assertThat(sql.error(ddl("(id INT) PARTITIONED BY (id)", "")))
                .contains("Correct PARTITIONED BY");
        assertThat(sql.error(ddl("(id INT)", ", 'token' = 'hush'")))
                .contains("'token' has no counterpart");
        assertThat(sql.rows("SHOW TABLES")).isEmpty();
        sql.run(ddl("(id INT)", ", 'team' = 'b', 'floor' = '2'"));
        assertThat(metadata().configuration()).isEqualTo(Map.of("team", "b", "floor", "2"));
        assertThat(TestTables.open(path()).snapshot().getVersion()).isEqualTo(3);
    }

    @Test
    void theCatalogHoldsOtherTablesAndRefusesHive() {
        Sql sql = declare(Sql.batch(folder), "(id INT)", "");
        sql.run(
                        "CREATE TABLE numbers (id INT) WITH ('connector' = 'datagen', 'number-of-rows' = '3')")
                .run(
                        "CREATE TABLE copied WITH ('connector' = 'delta', 'table-path' = '%s', 'team' = 'a') AS SELECT * FROM numbers",
                        folder.resolve("copied"));

        assertThat(TestTables.open(folder.resolve("copied")).rows()).hasSize(3);
        assertThat(
                        sql.error(
                                "CREATE CATALOG h WITH ('type' = 'delta-catalog', 'catalog-type' = 'hive')"))
                .contains("'catalog-type' = 'hive' has no counterpart");
    }

    @Test
    void aKeyOfVersion4UpsertsOnlyWhenAskedAndItsTimestampsAreLocal() {
        Sql sql = Sql.batch(folder);
        sql.run(
                        "CREATE TEMPORARY TABLE t (id INT PRIMARY KEY NOT ENFORCED, seen TIMESTAMP(6)) WITH ('connector' = 'delta', 'table_path' = '%s')",
                        path())
                .run(
                        "INSERT INTO t VALUES (1, TIMESTAMP '2025-02-01 08:30:00'), (1, TIMESTAMP '2025-02-01 08:30:00')")
                .run(
                        "CREATE TEMPORARY TABLE u (id INT) WITH ('connector' = 'delta', 'table_path' = '%s', 'write.mode' = 'upsert')",
                        path());

        Row row = Row.of(1, LocalDateTime.of(2025, 2, 1, 8, 30));
        assertThat(TestTables.open(path()).rows()).containsExactly(row, row);
        assertThat(sql.error("INSERT INTO u VALUES (1)")).contains("Declare a PRIMARY KEY");
    }

    @Test
    void uidNameAndParallelismReachTheSink() {
        var environment = TestCluster.environment(Map.of("execution.checkpointing.interval", "1s"));
        var tables = StreamTableEnvironment.create(environment);
        tables.executeSql(
                "CREATE TABLE t (id INT) WITH ('connector' = 'delta', 'table_path' = '%s', 'uid' = 'u1', 'name' = 'Calls', 'sink.parallelism' = '3')"
                        .formatted(path()));
        tables.createStatementSet().addInsertSql("INSERT INTO t VALUES (1)").attachAsDataStream();

        List<StreamNode> nodes = List.copyOf(environment.getStreamGraph().getStreamNodes());
        assertThat(nodes)
                .extracting(StreamNode::getTransformationUID)
                .contains("u1", "u1: aggregator", "Sink Committer: u1");
        assertThat(nodes)
                .filteredOn(node -> node.getOperatorName().equals("Calls: Writer"))
                .extracting(StreamNode::getParallelism)
                .containsExactly(3);
        assertThat(path()).doesNotExist();
    }

    private Sql declare(Sql sql, String columns, String options) {
        return sql.run("CREATE CATALOG previous WITH ('type' = 'delta-catalog')")
                .run("USE CATALOG previous")
                .run(ddl(columns, options));
    }

    private String ddl(String columns, String options) {
        return "CREATE TABLE t %s WITH ('connector' = 'delta', 'table-path' = '%s'%s)"
                .formatted(columns, path(), options);
    }

    private Path path() {
        return folder.resolve("t");
    }

    private Metadata metadata() {
        return TestTables.open(path()).snapshot().getMetadata();
    }

    private static Instant at(String time) {
        return Instant.parse("2025-02-01T" + time + ":00Z");
    }
}
