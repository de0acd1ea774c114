package io.deltaj.flink.table.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.DeltaLog;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;

/** Version n of {@code calls} is committed at n o'clock on 2025-01-01, in UTC. */
class CatalogQueryTest {
    @TempDir static Path warehouse;
    private static Path calls;
    private static Sql sql;

    @BeforeAll
    static void write() throws Exception {
        calls = warehouse.resolve("default.db/calls");
        sql =
                Sql.batch(warehouse)
                        .run("CREATE TABLE calls (id INT, city STRING) PARTITIONED BY (city)")
                        .run(
                                "INSERT INTO calls VALUES (1, 'Oslo'), (2, 'a/b'), (3, CAST(NULL AS"
                                        + " STRING))")
                        .run("ALTER TABLE calls ADD note STRING")
                        .run("INSERT INTO calls PARTITION (city = 'Oslo') VALUES (4, 'late')");
        for (int version = 0; version <= 3; version++) {
            Files.setLastModifiedTime(
                    calls.resolve("_delta_log/%020d.json".formatted(version)),
                    FileTime.from(Instant.parse("2025-01-01T0" + version + ":00:00Z")));
        }
    }

    @Test
    void aVersionHasItsOwnColumns() {
        assertThat(sql.rows("SELECT * FROM delta.`%s@v1`", calls))
                .containsExactly("1, Oslo", "2, a/b", "3, null");
        assertThat(sql.rows("SELECT * FROM calls WHERE city = 'Oslo'"))
                .containsExactly("1, Oslo, null", "4, Oslo, late");
        assertThat(sql.error("SELECT * FROM `calls@v9`")).contains(calls.toString(), "9", "3");
    }

    @Test
    void scansOfTwoVersionsAreNeverMerged() {
        String at = "SELECT id FROM calls FOR SYSTEM_TIME AS OF TIMESTAMP '2025-01-01 0%d:00:00'";
        assertThat(sql.error("SELECT id FROM calls EXCEPT " + at, 1)).contains("`calls@v1`");
        sql.run("CREATE TEMPORARY VIEW present AS SELECT id FROM calls");
        assertThat(sql.error(at + " UNION ALL SELECT id FROM present", 1)).contains("`calls@v1`");
        assertThat(sql.error(at + " UNION ALL " + at, 1, 3)).contains("`calls@v3`");

        assertThat(sql.rows(at + " EXCEPT SELECT id FROM `calls@v1`", 3)).containsExactly("4");
        assertThat(
                        sql.rows(
                                "SELECT id FROM present EXCEPT SELECT id FROM calls /*+"
                                        + " OPTIONS('scan.version' = '1') */"))
                .containsExactly("4");

        sql.run("CREATE TABLE then_ (id INT)")
                .run("CREATE TABLE now_ (id INT, city STRING)")
                .run(
                        "EXECUTE STATEMENT SET BEGIN INSERT INTO then_ "
                                + at
                                + "; INSERT INTO now_ SELECT id, city FROM calls; END",
                        1);
        assertThat(TestTables.open(calls.resolveSibling("then_")).rows()).hasSize(3);
        assertThat(TestTables.open(calls.resolveSibling("now_")).rows()).hasSize(4);
    }

    @Test
    void mergedScansOfTemporaryTablesKeepTheirConnector() throws Exception {
        sql.run(
                        "CREATE TEMPORARY TABLE made (a INT, b INT) WITH ('connector' ="
                                + " 'filesystem', 'format' = 'csv', 'path' = '%s')",
                        Files.createDirectory(warehouse.resolve("_csv")))
                .run("CREATE TEMPORARY TABLE alike LIKE calls");
        assertThat(
                        sql.explain(
                                "SELECT a FROM made UNION ALL SELECT b FROM made UNION ALL SELECT"
                                        + " id FROM alike UNION ALL SELECT CHAR_LENGTH(city) FROM"
                                        + " alike"))
                .contains("Reused(reference_id=[1])", "Reused(reference_id=[2])");
    }

    @Test
    void timestampsInOptionsAreInTheSessionsZone() {
        Sql tokyo = Sql.batch(warehouse).set("table.local-time-zone", "Asia/Tokyo");
        assertThat(
                        tokyo.rows(
                                """
                                SELECT id, _change_type, _commit_version, _commit_timestamp
                                FROM `calls$changes`
                                /*+ OPTIONS('scan.start-timestamp' = '2025-01-01 11:30:00') */
                                """))
                .containsExactly("4, insert, 3, 2025-01-01T03:00:00Z");
        assertThat(
                        tokyo.error(
                                "SELECT id FROM calls /*+ OPTIONS('scan.timestamp' = '01/02/2025')"
                                        + " */"))
                .contains("scan.timestamp", "yyyyMMddHHmmssSSS");
    }

    @Test
    void showsPartitions() {
        assertThat(sql.rows("SHOW PARTITIONS calls"))
                .containsExactly("city=Oslo", "city=a/b", "city=null");
        assertThat(sql.rows("SHOW PARTITIONS calls PARTITION (city = 'a/b')"))
                .containsExactly("city=a/b");
        assertThat(sql.error("ALTER TABLE calls DROP PARTITION (city = 'Oslo')"))
                .contains("DELETE");
    }

    @Test
    void aTemporaryTableGetsItsColumnsFromTheLog() {
        sql.run(
                "CREATE TEMPORARY TABLE earlier WITH ('connector' = 'deltaj', 'path' = '%s',"
                        + " 'scan.version' = '1')",
                calls);
        assertThat(sql.rows("SELECT * FROM earlier WHERE id = 1")).containsExactly("1, Oslo");
        assertThat(
                        sql.error(
                                "CREATE TEMPORARY TABLE none_ WITH ('connector' = 'deltaj', 'path'"
                                        + " = '%s/x')",
                                warehouse))
                .contains(warehouse + "/x");
    }

    @Test
    void likeAddsMetadataColumns() {
        sql.run(
                """
                CREATE TEMPORARY TABLE placed (
                  _row_index BIGINT METADATA VIRTUAL,
                  file_ STRING METADATA FROM '_file_path' VIRTUAL
                ) LIKE calls
                """);
        assertThat(
                        sql.rows(
                                "SELECT _row_index, file_, id FROM placed WHERE _row_index = 0 AND"
                                        + " id = 4"))
                .singleElement()
                .asString()
                .startsWith("0, " + calls + "/city=Oslo/")
                .endsWith(".parquet, 4");
    }

    @Test
    void createTableAsKeepsItsDefinitionAndExplainWritesNothing() {
        String create =
                "CREATE TABLE copied PARTITIONED BY (city) WITH ('delta.appendOnly' = 'true') AS"
                        + " SELECT id, city, 'abc' AS tag FROM calls WHERE id < 3";
        sql.explain(create);
        assertThat(warehouse.resolve("default.db/copied")).doesNotExist();
        sql.run(create).run("INSERT INTO copied VALUES (9, 'Rome', 'longer')");
        assertThat(sql.rows("SELECT * FROM copied"))
                .containsExactly("1, Oslo, abc", "2, a/b, abc", "9, Rome, longer");
        assertThat(sql.rows("SHOW CREATE TABLE copied").get(0))
                .contains("PARTITIONED BY (`city`)", "'delta.appendOnly' = 'true'");
    }

    @Test
    void aWiderInsertGoesThroughLike() {
        sql.run("CREATE TABLE narrow (id INT)");
        assertThat(sql.error("INSERT INTO narrow VALUES (1, 2)")).contains("number of columns");
        sql.run("CREATE TEMPORARY TABLE wide (extra INT) LIKE narrow");
        assertThat(sql.error("INSERT INTO wide VALUES (1, 2)"))
                .contains("`extra`", "'sink.schema-evolution' = 'merge'");
        sql.run("INSERT INTO wide /*+ OPTIONS('sink.schema-evolution' = 'merge') */ VALUES (1, 2)");
        assertThat(sql.rows("SELECT * FROM narrow")).containsExactly("1, 2");
    }

    @Test
    void plainReplaceCanReadItsOwnTableAndKeepsHistory() {
        sql.run(
                "CREATE TABLE swapped WITH ('delta.columnMapping.mode' = 'name') AS SELECT id FROM"
                        + " calls");
        assertThat(sql.error("REPLACE TABLE swapped AS SELECT 1 / (id - id) AS id FROM swapped"))
                .contains("by zero");
        sql.run(
                "REPLACE TABLE swapped (next_ AS twice + 1, PRIMARY KEY (twice) NOT ENFORCED) AS"
                        + " SELECT COALESCE(id * 2, 0) AS twice FROM swapped WHERE id > 2");
        assertThat(sql.rows("SELECT twice, next_ FROM swapped")).containsExactly("6, 7", "8, 9");
        assertThat(sql.rows("SHOW CREATE TABLE swapped").get(0)).contains("PRIMARY KEY (`twice`)");
        DeltaLog log = DeltaLog.forTable(warehouse.resolve("default.db/swapped").toString());
        assertThat(log.snapshot().getVersion()).isEqualTo(2);
        assertThat(sql.rows("SELECT * FROM `swapped@v1`")).containsExactly("1", "2", "3", "4");
    }
}
