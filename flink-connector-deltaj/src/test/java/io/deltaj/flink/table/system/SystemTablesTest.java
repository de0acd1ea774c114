package io.deltaj.flink.table.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.maintenance.DeltaMaintenance;
import io.deltaj.flink.offset.ConsumerStore;
import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.offset.StoredOffset;
import io.deltaj.testing.Corpus;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.Folders;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

class SystemTablesTest {
    @TempDir static Path warehouse;
    private static TestTables.Table calls;
    private static Sql sql;

    @BeforeAll
    static void createTables() throws IOException {
        Map<String, String> properties = new HashMap<>(TestTables.DELETION_VECTORS);
        properties.put("delta.columnMapping.mode", "name");
        calls =
                TestTables.create(
                        warehouse.resolve("db.db/calls"),
                        "id INT, city STRING",
                        properties,
                        "city");
        calls.append(Row.of(1, "Oslo"), Row.of(2, "Oslo"), Row.of(3, null));
        calls.append(Row.of(4, "Oslo"));
        calls.delete(row -> row.getField(0).equals(1));
        calls.log().awaitMaintenance();
        DeltaMaintenance.forTable(calls.path()).vacuum().run();
        new RawLog(warehouse.resolve("db.db/plain")).create().appendUntil(1);
        Files.writeString(
                new RawLog(warehouse.resolve("other.db/broken")).create().file(0, ".json"), "{");
        sql = Sql.batch(warehouse);
    }

    @Test
    void historyAndDetailHaveSparksColumns() {
        assertThat(sql.collect("SELECT * FROM db.`calls$history` LIMIT 2"))
                .extracting(
                        row ->
                                row.getField("version")
                                        + " "
                                        + row.getField("operation")
                                        + " "
                                        + row.getField("readVersion"))
                .containsExactly("5 VACUUM END 4", "4 VACUUM START 3");
        assertThat(
                        sql.rows(
                                "SELECT name, partitionColumns, numFiles,"
                                        + " properties['delta.columnMapping.mode'], tableFeatures FROM"
                                        + " db.`calls$detail` UNION ALL SELECT name, partitionColumns,"
                                        + " numFiles, format, tableFeatures FROM delta.`%s$detail`",
                                warehouse.resolve("db.db/plain")))
                .satisfiesExactly(
                        row ->
                                assertThat(row)
                                        .startsWith("db.calls, [city], 3, name, [")
                                        .contains("deletionVectors"),
                        row ->
                                assertThat(row)
                                        .isEqualTo("null, [], 1, delta, [appendOnly, invariants]"));
    }

    @Test
    void filesAndPartitionsCountLiveAndDeletedRowsUnderLogicalNames() {
        assertThat(sql.collect("SELECT * FROM db.`calls$files`"))
                .hasSize(3)
                .allSatisfy(
                        row ->
                                assertThat(Path.of(row.<String>getFieldAs("file_path")))
                                        .hasSize(row.getFieldAs("size_bytes")));
        assertThat(
                        sql.rows(
                                "SELECT partition_values, file_count, row_count, deleted_rows FROM"
                                        + " db.`calls$partitions` UNION ALL SELECT partition_values,"
                                        + " file_count, row_count, deleted_rows FROM"
                                        + " db.`plain$partitions`"))
                .containsExactly("{city=Oslo}, 2, 2, 1", "{city=null}, 1, 1, 0", "{}, 1, null, 0");
    }

    @Test
    void consumersShowTheirOffsetAndLagInStreamingModeToo() {
        StoredOffset offset =
                new StoredOffset(calls.snapshot().getMetadata().id(), ReadCursor.snapshot(2));
        new ConsumerStore(calls.log().storage(), calls.log().root()).write("billing", offset);

        assertThat(
                        Sql.streaming(warehouse)
                                .rows(
                                        "SELECT consumer_id, consumer_offset, versions_behind FROM"
                                                + " db.`calls$consumers`"))
                .containsExactly("billing, " + offset.toJson() + ", 4");
    }

    @Test
    void sizeIsMeasuredOrEstimated() {
        Path root = Path.of(calls.path());
        assertThat(
                        sql.rows(
                                "SELECT table_name, storage_bytes, log_bytes, estimated FROM"
                                        + " db.`calls$size` UNION ALL SELECT table_name, storage_bytes,"
                                        + " log_files, estimated FROM db.`plain$size` /*+"
                                        + " OPTIONS('size.from' = 'log') */"))
                .containsExactly(
                        "calls, "
                                + Folders.bytes(root)
                                + ", "
                                + Folders.bytes(root.resolve("_delta_log"))
                                + ", false",
                        "plain, 10, 2, true");
    }

    @Test
    void catalogWideTablesHaveARowForEveryTableAndItsError() {
        assertThat(
                        sql.rows(
                                "SELECT database_name, table_name, operation, version,"
                                        + " metrics['numDeletedFiles'], error LIKE '%.json is damaged%'"
                                        + " FROM sys.last_maintenance"))
                .containsExactly(
                        "db, calls, VACUUM, 5, 0, null",
                        "db, plain, null, null, null, null",
                        "other, broken, null, null, null, true");
        assertThat(sql.rows("SHOW TABLES FROM sys"))
                .containsExactly("help", "last_maintenance", "table_sizes");
    }

    @Test
    void filtersOnNamesKeepOtherTablesFromBeingRead() {
        FaultyStorage storage = new FaultyStorage();
        sql.run(
                "CREATE CATALOG watched WITH ('type' = 'deltaj', 'warehouse' = '%s')",
                storage.path(warehouse));

        assertThat(
                        sql.rows(
                                "SELECT table_name, active_files FROM watched.sys.table_sizes WHERE"
                                        + " database_name = 'db' AND table_name IN ('plain', 'x') AND"
                                        + " active_bytes > 0"))
                .containsExactly("plain, 1");
        assertThat(storage.takeCalls())
                .noneMatch(
                        call ->
                                call.path().contains("broken")
                                        || call.path().contains("calls/_delta_log"));
    }

    @Test
    void baselineKeepsTheErrorOfATableThatCannotBeListed(@TempDir Path baseline) {
        FaultyStorage storage =
                new FaultyStorage()
                        .before(
                                call -> {
                                    if (call.is(FaultyStorage.Op.LIST, "calls/_delta_log")) {
                                        throw new IOException("Access denied");
                                    }
                                });
        sql.run(
                "CREATE CATALOG denied WITH ('type' = 'deltaj', 'warehouse' = '%s')",
                storage.path(warehouse));
        sql.run(
                "CREATE TEMPORARY TABLE monitoring WITH ('connector' = 'deltaj', 'path' = '%s') LIKE denied.sys.table_sizes",
                baseline);

        sql.run(
                "INSERT INTO monitoring SELECT * FROM denied.sys.table_sizes WHERE database_name = 'db'");

        assertThat(
                        sql.rows(
                                "SELECT table_name, active_files, error LIKE '%Access denied%' FROM monitoring"))
                .containsExactly("calls, null, true", "plain, 1, null");
    }

    @Test
    void maintenanceReportsSparksOptimize() {
        assertThat(
                        sql.rows(
                                "SELECT operation, engine LIKE 'Apache-Spark%%',"
                                        + " metrics['numRemovedFiles'] IS NOT NULL FROM"
                                        + " delta.`%s$maintenance`",
                                Corpus.table("spark/dv-cdf")))
                .containsExactly("OPTIMIZE, true, true");
    }

    @Test
    void writesAndUnknownHintsAreRefused() {
        assertThat(sql.error("INSERT INTO db.`calls$size` SELECT * FROM db.`calls$size`"))
                .contains("can only be read");
        assertThat(sql.error("SELECT * FROM db.`calls$size` /*+ OPTIONS('size.form' = 'log') */"))
                .contains("'size.form'", "'size.from'");
        assertThat(sql.error("SELECT * FROM db.`absent$size`")).contains("not found");
    }
}
