package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Spark;
import io.deltaj.log.DeltaLog;
import io.deltaj.testing.Sql;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Spark reads the rows and the change feed of tables that deltaj upserted, updated and deleted. */
class ChangedRowsIT {
    private static final String FEED = "id, city, n, _change_type, _commit_version";
    private static final String MODERN =
            ", 'delta.enableDeletionVectors' = 'true', 'delta.enableRowTracking' = 'true',"
                    + " 'delta.columnMapping.mode' = 'name', 'delta.checkpointPolicy' = 'v2'";

    @TempDir Path warehouse;

    @ParameterizedTest
    @ValueSource(strings = {"", MODERN})
    void upserts(String properties) {
        Sql flink =
                create(
                        "id INT, city STRING, n INT, PRIMARY KEY (id) NOT ENFORCED",
                        properties + ", 'sink.auto-compact' = 'false'");
        flink.run(
                "INSERT INTO t VALUES (1, 'Oslo', 10), (2, 'Oslo', 20), (3, 'Rome', 30), (4,"
                        + " 'Rome', 40)");
        flink.run(
                "INSERT INTO t VALUES (1, 'Oslo', 11), (3, 'Oslo', 31), (5, 'Rome', 50), (5,"
                        + " 'Rome', 51)");
        Spark.sql("OPTIMIZE %s", name());
        Spark.sql("DELETE FROM %s WHERE id = 2", name());
        long last = version() + 1;
        flink.run("INSERT INTO t VALUES (1, 'Rome', 12), (2, 'Rome', 22)");

        assertRows(
                flink,
                Row.of(1, "Rome", 12),
                Row.of(2, "Rome", 22),
                Row.of(3, "Oslo", 31),
                Row.of(4, "Rome", 40),
                Row.of(5, "Rome", 51));
        assertThat(changesAt(2))
                .containsExactly(
                        "[1,\"Oslo\",10,\"update_preimage\"]",
                        "[1,\"Oslo\",11,\"update_postimage\"]",
                        "[3,\"Oslo\",31,\"update_postimage\"]",
                        "[3,\"Rome\",30,\"update_preimage\"]",
                        "[5,\"Rome\",51,\"insert\"]");
        assertThat(changesAt(last))
                .containsExactly(
                        "[1,\"Oslo\",11,\"update_preimage\"]",
                        "[1,\"Rome\",12,\"update_postimage\"]",
                        "[2,\"Rome\",22,\"insert\"]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", MODERN})
    void batchStatements(String properties) {
        Sql flink = create("id INT, city STRING, n INT", properties);
        flink.run(
                "INSERT INTO t VALUES (1, 'Oslo', 10), (2, 'Oslo', CAST(NULL AS INT)), (3, 'Oslo',"
                        + " 30), (4, 'Rome', 40), (5, 'Bern', 50), (6, 'Kyiv', 60)");
        String ids = "SELECT id, _metadata.row_id FROM " + name() + " WHERE id < 3";
        List<String> rowIds = properties.isEmpty() ? null : Spark.rows(ids);
        flink.run("UPDATE t SET n = n + 1, city = 'Rome' WHERE n = 10");
        flink.run("DELETE FROM t WHERE n > 20 AND n < 35");
        flink.run("DELETE FROM t WHERE city = 'Bern'");
        flink.run("INSERT OVERWRITE t PARTITION (city = 'Kyiv') VALUES (7, 70)");

        assertRows(
                flink,
                Row.of(1, "Rome", 11),
                Row.of(2, "Oslo", null),
                Row.of(4, "Rome", 40),
                Row.of(7, "Kyiv", 70));
        assertThat(changesAt(2))
                .containsExactly(
                        "[1,\"Oslo\",10,\"update_preimage\"]",
                        "[1,\"Rome\",11,\"update_postimage\"]");
        assertThat(changesAt(3)).containsExactly("[3,\"Oslo\",30,\"delete\"]");
        if (rowIds != null) {
            assertThat(Spark.rows(ids)).isEqualTo(rowIds);
        }

        flink.run("TRUNCATE TABLE t");
        assertRows(flink);
    }

    private Sql create(String columns, String properties) {
        return Sql.batch(warehouse)
                .set("parallelism.default", "1")
                .run(
                        "CREATE TABLE t (%s) PARTITIONED BY (city) WITH"
                                + " ('delta.enableChangeDataFeed' = 'true', 'delta.checkpointInterval'"
                                + " = '2'%s)",
                        columns, properties);
    }

    /** Both engines find these rows and the same feed, and the feed replays to the rows. */
    private void assertRows(Sql flink, Row... rows) {
        List<String> expected = Spark.lines(List.of(rows));
        assertThat(Spark.rows("SELECT * FROM %s", name())).isEqualTo(expected);
        assertThat(Spark.lines(flink.collect("SELECT * FROM t"))).isEqualTo(expected);

        List<List<Object>> feed = Spark.sql("SELECT %s FROM table_changes('%s', 0)", FEED, name());
        assertThat(Spark.lines(flink.collect("SELECT %s FROM `t$changes`", FEED)))
                .isEqualTo(Spark.lines(feed));
        List<List<Object>> added = new ArrayList<>();
        List<List<Object>> removed = new ArrayList<>();
        feed.forEach(
                change ->
                        (List.of("insert", "update_postimage").contains(change.get(3))
                                        ? added
                                        : removed)
                                .add(change.subList(0, 3)));
        removed.forEach(
                row -> assertThat(added.remove(row)).as("%s was there to retract", row).isTrue());
        assertThat(Spark.lines(added)).isEqualTo(expected);
    }

    private List<String> changesAt(long version) {
        return Spark.rows(
                "SELECT id, city, n, _change_type FROM table_changes('%s', %d, %d)",
                name(), version, version);
    }

    private long version() {
        return DeltaLog.forTable(warehouse.resolve("default.db/t").toString())
                .update()
                .getVersion();
    }

    private String name() {
        return Spark.name(warehouse.resolve("default.db/t"));
    }
}
