package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Spark;
import io.deltaj.testing.Sql;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;

/** Spark carries on with tables whose schema and features deltaj changed over existing rows. */
class AlteredTablesIT {
    @TempDir Path warehouse;
    private Sql flink;
    private String name;

    @BeforeEach
    void open() {
        flink = Sql.batch(warehouse);
        name = Spark.name(warehouse.resolve("default.db/t"));
    }

    @Test
    void columnsAreRenamedDroppedAndWidened() {
        flink.run(
                        "CREATE TABLE t (id INT, gone STRING, n INT, f FLOAT, m DECIMAL(5, 2), d DATE, s ROW<a INT, b STRING>, p SMALLINT) PARTITIONED BY (p) WITH ('delta.checkpoint.writeStatsAsJson' = 'false', 'delta.checkpointInterval' = '3')")
                .run(
                        "INSERT INTO t VALUES (1, 'old', 7, 1.5, 1.25, DATE '2025-01-31', ROW(1, 'x'), CAST(1 AS SMALLINT))")
                .run(
                        "ALTER TABLE t SET ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true')")
                .run("ALTER TABLE t RENAME id TO `the id`")
                .run("ALTER TABLE t DROP gone")
                .run("ALTER TABLE t ADD gone STRING FIRST")
                .run(
                        "ALTER TABLE t MODIFY (n DECIMAL(12, 2), f DOUBLE, m DECIMAL(20, 4), d TIMESTAMP(6), s ROW<c INT, a BIGINT, b STRING>, p BIGINT)")
                .run(
                        "INSERT INTO t VALUES ('new', 2, 0.5, 1e300, 0.0001, TIMESTAMP '2025-02-01 12:00:00.000900', ROW(3, 5000000000, 'y'), 5000000000)");

        assertBothRead("SELECT * FROM %s");
        assertThat(
                        Spark.rows(
                                "SELECT `the id` FROM %s WHERE gone IS NULL AND n = 7 AND f = 1.5 AND m = 1.25 AND d = TIMESTAMP_NTZ '2025-01-31 00:00:00' AND s.a = 1 AND s.c IS NULL AND p = 1",
                                name))
                .containsExactly("[1]");
        assertThat(
                        Spark.rows(
                                "SELECT `the id` FROM %s WHERE f > 2 AND d > TIMESTAMP_NTZ '2025-02-01 12:00:00.0005' AND s.a > 1 AND p > 1",
                                name))
                .containsExactly("[2]");

        Spark.sql("ALTER TABLE %s ADD COLUMN later INT", name);
        Spark.sql("UPDATE %s SET later = 1", name);
        assertBothRead("SELECT * FROM %s");
    }

    @Test
    void featuresAreTurnedOnOverExistingRows() {
        flink.run("CREATE TABLE t (id INT, score DOUBLE) WITH ('delta.checkpointInterval' = '2')")
                .run("INSERT INTO t VALUES (1, 0.5), (2, 1.5), (3, 2.5)")
                .run(
                        "ALTER TABLE t SET ('delta.enableDeletionVectors' = 'true', 'delta.enableChangeDataFeed' = 'true')")
                .run("DELETE FROM t WHERE id = 1")
                .run(
                        "ALTER TABLE t SET ('delta.enableRowTracking' = 'true', 'delta.enableInCommitTimestamps' = 'true', 'delta.checkpointPolicy' = 'v2')")
                .run("INSERT INTO t VALUES (4, 3.5)");
        String rowIds = "SELECT id, _metadata.row_id FROM %s";
        List<String> before = Spark.rows(rowIds, name);
        assertThat(Spark.rows("SELECT count(DISTINCT _metadata.row_id) FROM %s", name))
                .containsExactly("[3]");

        // Spark's checkpoint at version 6 compares the checksums with the log.
        Spark.sql("UPDATE %s SET score = 9 WHERE id = 2", name);
        flink.run("UPDATE t SET score = 8 WHERE id = 3");

        assertThat(Spark.rows(rowIds, name)).isEqualTo(before);
        assertBothRead("SELECT * FROM %s WHERE score > 3.0");
        assertThat(
                        Spark.rows(
                                "SELECT id, _change_type, _commit_version FROM table_changes('%s', 2)",
                                name))
                .hasSize(6)
                .isEqualTo(
                        Spark.lines(
                                flink.collect(
                                        "SELECT id, _change_type, _commit_version FROM `t$changes` /*+ OPTIONS('scan.start-version' = '2') */")));
    }

    private void assertBothRead(String query) {
        assertThat(Spark.rows(query, name))
                .isNotEmpty()
                .isEqualTo(Spark.lines(flink.collect(query, name)));
    }
}
