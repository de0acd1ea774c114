package io.deltaj.flink.table.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

class TableOptionsSqlTest {
    @TempDir Path warehouse;
    private Path folder;
    private Sql sql;

    @BeforeEach
    void open() {
        folder = warehouse.resolve("default.db/t");
        sql = Sql.batch(warehouse);
    }

    private static final Map<String, String> OF_ONE_JOB =
            Map.of(
                    "scan.version",
                    "0",
                    "scan.timestamp",
                    "2025-01-01",
                    "scan.start-version",
                    "latest",
                    "scan.start-timestamp",
                    "2025-01-01",
                    "scan.start-offset",
                    "{}",
                    "scan.end-version",
                    "0",
                    "scan.end-timestamp",
                    "2025-01-01",
                    "scan.consumer-id",
                    "mine",
                    "scan.read-optimized",
                    "true",
                    "sink.on-stale-state",
                    "continue");

    @Test
    void optionsOfOneJobCannotBeStored() {
        sql.run("CREATE TABLE t (id INT)");
        OF_ONE_JOB.forEach(
                (key, value) -> {
                    String option = "('%s' = '%s')".formatted(key, value);
                    for (String statement :
                            List.of(
                                    "CREATE TABLE u (id INT) WITH %s",
                                    "CREATE TABLE u WITH %s LIKE t",
                                    "CREATE TABLE u WITH %s AS SELECT 1 AS id",
                                    "REPLACE TABLE t WITH %s AS SELECT 1 AS id",
                                    "ALTER TABLE t SET %s")) {
                        assertThat(sql.error(statement, option))
                                .contains("'" + key + "' concerns one job", "as a hint");
                    }
                });
        assertThat(sql.rows("SHOW TABLES")).containsExactly("t");
        assertThat(TestTables.open(folder).snapshot().getVersion()).isZero();
    }

    @Test
    void optionsOfOneJobThatAnEarlierReleaseStoredAreIgnoredAndCanBeReset() {
        Table table = TestTables.create(folder, "id INT");
        table.append(Row.of(1));
        table.alter(
                metadata ->
                        metadata.withProperty("deltaj.option.scan.start-version", "latest")
                                .withProperty("deltaj.option.scan.consumer-id", "mine")
                                .withProperty("deltaj.option.sink.on-stale-state", "continue"));
        sql.run("CREATE TEMPORARY TABLE w WITH ('connector' = 'deltaj', 'path' = '%s')", folder);

        assertThat(sql.rows("SELECT * FROM t, w")).containsExactly("1, 1");
        assertThat(sql.rows("SHOW CREATE TABLE t").get(0)).doesNotContain("scan.", "sink.");
        sql.run("CREATE TABLE u LIKE t")
                .run("ALTER TABLE t SET ('sink.parallelism' = '2')")
                .run(
                        "ALTER TABLE t RESET ('scan.start-version', 'scan.consumer-id', 'sink.on-stale-state')");
        assertThat(TestTables.open(folder).snapshot().getMetadata().configuration())
                .containsOnlyKeys("deltaj.option.sink.parallelism");
    }

    @Test
    void aSecretInAHintIsRefusedWithoutBeingShown() {
        sql.run("CREATE TABLE t (id INT)");
        for (String option :
                List.of(
                        "'s3.secret-key' = 'hush'",
                        "'s3.access-key' = 'hush'",
                        "'s3.session-token' = 'hush'",
                        "'s3.acess-key' = 'hush'",
                        "'hadoop.fs.s3a.encryption.key' = 'hush'",
                        "'hadoop.fs.azure.sas.data.account' = 'hush'",
                        "'path' = 'file://me:hush@localhost/t'")) {
            for (String statement :
                    List.of(
                            "EXPLAIN SELECT * FROM t /*+ OPTIONS(%s) */",
                            "EXPLAIN SELECT * FROM `t@v0` /*+ OPTIONS(%s) */",
                            "EXPLAIN SELECT * FROM `t$changes` /*+ OPTIONS(%s) */",
                            "EXPLAIN SELECT * FROM `t$history` /*+ OPTIONS(%s) */",
                            "INSERT INTO t /*+ OPTIONS(%s) */ VALUES (1)",
                            "DELETE FROM t /*+ OPTIONS(%s) */ WHERE id = 1",
                            "DELETE FROM t /*+ OPTIONS(%s) */",
                            "UPDATE t /*+ OPTIONS(%s) */ SET id = 2",
                            "ALTER TABLE t SET (%s)")) {
                assertThat(sql.error(statement, option))
                        .as(statement, option)
                        .contains("may hold a secret", "Set it on the catalog")
                        .doesNotContain("hush");
            }
        }
        assertThat(sql.error("SELECT * FROM `t$history` /*+ OPTIONS('s3.secret-key' = 'hush') */"))
                .contains("The system table's hint 's3.secret-key' may hold a secret.");
        assertThat(sql.explain("SELECT * FROM t /*+ OPTIONS('s3.region' = 'eu-north-1') */"))
                .contains("eu-north-1");
    }

    @Test
    void columnsAndOptionsChangeInOneCommit() throws Exception {
        sql.run("CREATE TABLE t (id INT) WITH ('sink.parallelism' = '2')");
        Column id = Column.physical("id", DataTypes.INT());
        Column wider = Column.physical("id", DataTypes.BIGINT());
        Column city = Column.physical("city", DataTypes.STRING());

        alter(
                ResolvedSchema.of(wider, city),
                TableChange.add(city),
                TableChange.modifyPhysicalColumnType(id, DataTypes.BIGINT()),
                TableChange.set("delta.enableTypeWidening", "true"),
                TableChange.set("sink.target-file-size", "1 mb"),
                TableChange.set("comment", "Calls"),
                TableChange.reset("sink.parallelism"));

        assertThat(TestTables.open(folder).snapshot().getVersion()).isEqualTo(1);
        assertThat(sql.rows("SHOW CREATE TABLE t").get(0))
                .contains("`id` BIGINT", "`city`", "'1 mb'", "COMMENT 'Calls'", "TypeWidening")
                .doesNotContain("sink.parallelism");
    }

    @Test
    void oneCallCannotGiveANewColumnTheValuesOfADroppedOne() {
        TestTables.create(folder, "id INT, city STRING").append(Row.of(1, "Oslo"));
        Column city = Column.physical("city", DataTypes.STRING());

        assertThatThrownBy(
                        () ->
                                alter(
                                        ResolvedSchema.of(
                                                Column.physical("id", DataTypes.INT()), city),
                                        TableChange.set("delta.columnMapping.mode", "name"),
                                        TableChange.dropColumn("city"),
                                        TableChange.add(city)))
                .hasMessageContaining("only with column mapping");
        assertThat(TestTables.open(folder).snapshot().getVersion()).isEqualTo(1);
    }

    private void alter(ResolvedSchema wanted, TableChange... changes) throws Exception {
        Catalog catalog = sql.tables().getCatalog("lake").orElseThrow();
        ObjectPath name = new ObjectPath("default", "t");
        CatalogTable present = (CatalogTable) catalog.getTable(name);
        catalog.alterTable(
                name, new ResolvedCatalogTable(present, wanted), List.of(changes), false);
    }
}
