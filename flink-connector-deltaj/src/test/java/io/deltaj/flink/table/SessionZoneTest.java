package io.deltaj.flink.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.Schemas;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A session in Oslo, where 03:00 in January is 02:00 in UTC, on tables that Spark wrote. */
class SessionZoneTest {
    private static final String THREE = "2025-01-02 03:00:00";
    private static final String IS_THREE = "ts = CAST('" + THREE + "' AS TIMESTAMP_LTZ(6))";
    private static final String ALL = "SELECT id, DATE_FORMAT(ts, 'HH:mm') FROM t";

    @TempDir Path warehouse;
    private Sql oslo;
    private Table table;

    @BeforeEach
    void open() {
        oslo = Sql.batch(warehouse).set("table.local-time-zone", "Europe/Oslo");
    }

    @Test
    void partitionValueWithoutAnOffsetIsInTheSessionsZone() {
        createPartitioned("");

        assertThat(oslo.rows(ALL)).containsExactly("1, 03:00", "2, 03:00", "3, 04:00");
        assertThat(oslo.rows("SELECT id FROM t WHERE " + IS_THREE)).containsExactly("1", "2");
        assertThat(oslo.rows("SELECT partition_values['ts'], file_count FROM `t$partitions`"))
                .containsExactly(
                        "2025-01-02T02:00:00.000000Z, 2", "2025-01-02T03:00:00.000000Z, 1");
        assertThat(oslo.rows("SHOW PARTITIONS t PARTITION (ts = '%s')", THREE))
                .containsExactly("ts=2025-01-02T02:00:00.000000Z");
    }

    @Test
    void tablesZoneCountsBeforeTheSessions() {
        createPartitioned("");
        oslo.run("ALTER TABLE t SET ('deltaj.expression-time-zone' = 'UTC')");

        assertThat(oslo.rows(ALL)).containsExactly("1, 04:00", "2, 03:00", "3, 04:00");
    }

    @Test
    void overwriteReplacesEverySpellingOfItsPartition() {
        createPartitioned("");

        oslo.run("INSERT OVERWRITE t PARTITION (ts = '%s') VALUES (9, 0)", THREE);

        assertThat(oslo.rows(ALL)).containsExactly("3, 04:00", "9, 03:00");
    }

    @Test
    void deleteOfAPartitionTakesEverySpelling() {
        createPartitioned("");

        oslo.run("DELETE FROM t WHERE " + IS_THREE);

        assertThat(oslo.rows(ALL)).containsExactly("3, 04:00");
    }

    @Test
    void updatedRowKeepsItsTime() {
        createPartitioned("");

        oslo.run("UPDATE t SET id = 9 WHERE id = 1");

        assertThat(oslo.rows(ALL)).containsExactly("2, 03:00", "3, 04:00", "9, 03:00");
    }

    @Test
    void rowThatMovesByTheZonesOffsetHasChanged() {
        createPartitioned("");

        oslo.run("UPDATE t SET ts = CAST('2025-01-02 04:00:00' AS TIMESTAMP_LTZ(6)) WHERE id = 1");

        assertThat(
                        oslo.rows(
                                "SELECT _change_type, DATE_FORMAT(ts, 'HH:mm') FROM `t$changes` /*+ OPTIONS('scan.start-version' = '4') */"))
                .containsExactly("delete, 03:00", "insert, 04:00");
    }

    @Test
    void upsertFindsItsKeyInAPartitionWithoutAnOffset() {
        createPartitioned(", PRIMARY KEY (id, ts) NOT ENFORCED");

        oslo.run("INSERT INTO t VALUES (1, 7, CAST('%s' AS TIMESTAMP_LTZ(6)))", THREE);

        assertThat(oslo.rows("SELECT id, n FROM t")).containsExactly("1, 7", "2, 0", "3, 0");
    }

    @Test
    void keyThatRepeatsUnderAnotherSpellingIsNotUnique() {
        createPartitioned("");
        oslo.run("DELETE FROM t WHERE id = 3")
                .run("ALTER TABLE t MODIFY ts TIMESTAMP_LTZ(6) NOT NULL");

        assertThat(oslo.error("ALTER TABLE t ADD PRIMARY KEY (ts) NOT ENFORCED"))
                .contains("the same key");
    }

    @Test
    void lookupFindsARowInAPartitionWithoutAnOffset() {
        createPartitioned("");
        Sql streaming = Sql.streaming(warehouse).set("table.local-time-zone", "Europe/Oslo");

        assertThat(
                        streaming.rows(
                                "SELECT t.id FROM (SELECT k, PROCTIME() AS p FROM (VALUES (1), (3)) AS v(k)) AS f"
                                        + " JOIN t FOR SYSTEM_TIME AS OF f.p ON t.id = f.k WHERE "
                                        + IS_THREE))
                .containsExactly("1");
    }

    @Test
    void optimizeAndCheckpointsKeepTheValueAsItIsSpelt() {
        createPartitioned("");
        append(4, THREE);
        oslo.run(
                "ALTER TABLE t SET ('delta.checkpointInterval' = '1', 'delta.checkpoint.writeStatsAsStruct' = 'true')");

        oslo.run("CALL sys.optimize(table_name => 't', partition_filter => 'ts = ''%s''')", THREE);
        table.log().awaitMaintenance();

        assertThat(TestTables.open(table.path()).files())
                .extracting(file -> file.partitionValues().get("ts"))
                .containsExactlyInAnyOrder(
                        THREE, "2025-01-02T02:00:00.000000Z", "2025-01-02T03:00:00.000000Z");
    }

    @Test
    void partitionClauseIsInTheSessionsZone() {
        oslo.run("CREATE TABLE t (id INT, ts TIMESTAMP_LTZ(6)) PARTITIONED BY (ts)")
                .run("INSERT INTO t PARTITION (ts = '%s') VALUES (1)", THREE);

        assertThat(oslo.rows(ALL)).containsExactly("1, 03:00");
        assertThat(oslo.error("INSERT OVERWRITE t PARTITION (ts = '%s+05:00') VALUES (2)", THREE))
                .contains("without an offset");
    }

    @Test
    void generatedDateAsksForTheTablesZone() {
        StructField day =
                new StructField(
                        "day",
                        PrimitiveType.DATE,
                        true,
                        Map.of(FieldKeys.GENERATION_EXPRESSION, "CAST(ts AS DATE)"));
        StructType given = Schemas.of("id INT, ts TIMESTAMP_LTZ(6)");
        table =
                TestTables.create(
                        warehouse.resolve("default.db/t"),
                        StructType.of(given.get(0), given.get(1), day),
                        Map.of(),
                        "day");
        table.append("id INT, ts TIMESTAMP_LTZ(6)", Row.of(0, Instant.EPOCH));
        String halfPastMidnight = "CAST('2025-01-02 00:30:00' AS TIMESTAMP_LTZ(6))";
        String insert = "INSERT INTO t (id, ts) VALUES (1, " + halfPastMidnight + ")";
        String remedy = "'deltaj.expression-time-zone' = 'Europe/Oslo'";

        assertThat(oslo.error(insert)).contains(remedy);
        assertThat(oslo.error("UPDATE t SET ts = " + halfPastMidnight)).contains(remedy);

        oslo.run("DELETE FROM t WHERE id = 0").run("ALTER TABLE t SET (%s)", remedy).run(insert);
        assertThat(oslo.rows("SELECT id, `day` FROM t")).containsExactly("1, 2025-01-02");
    }

    /** Row 1 is spelt as older Spark does it, and rows 2 and 3 as deltaj always has. */
    private void createPartitioned(String key) {
        oslo.run("CREATE TABLE t (id INT, n INT, ts TIMESTAMP_LTZ(6)%s) PARTITIONED BY (ts)", key);
        table = TestTables.open(warehouse.resolve("default.db/t"));
        append(1, THREE);
        append(2, "2025-01-02T02:00:00.000000Z");
        append(3, "2025-01-02T03:00:00.000000Z");
    }

    private void append(int id, String partition) {
        List<AddFile> files = new ArrayList<>();
        for (AddFile file : table.write(List.of(Row.of(id, 0, Instant.EPOCH)))) {
            files.add(
                    AddFile.of(file.path(), Map.of("ts", partition), file.size(), 1)
                            .withStats(file.stats()));
        }
        table.commit("WRITE", files);
    }
}
