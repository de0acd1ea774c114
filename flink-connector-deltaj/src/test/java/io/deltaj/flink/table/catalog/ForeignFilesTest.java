package io.deltaj.flink.table.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.log.Operation;
import io.deltaj.log.Transaction;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.Schemas;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

class ForeignFilesTest {
    private static final String UUID = "0f8fad5b-d9cb-469f-a165-70867728950e";

    @TempDir Path warehouse;
    private Path folder;
    private Sql sql;

    @BeforeEach
    void open() {
        folder = warehouse.resolve("default.db/t");
        sql = Sql.batch(warehouse);
    }

    private Path file(String name) throws IOException {
        Path file = folder.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, "rows");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "part-00000-" + UUID + "-c000.snappy.parquet",
                "city=Oslo/part-" + UUID + "-0-0",
                "metadata/v1.metadata.json",
                ".hoodie/hoodie.properties",
                "inner/_delta_log/00000000000000000000.json"
            })
    void createTableRefusesAFolderWithAnotherFormatsFile(String name) throws IOException {
        Path file = file(name);

        assertThat(sql.error("CREATE TABLE t (id INT)")).contains(file.toString(), "move the");
        sql.run("DROP TABLE IF EXISTS t");

        assertThat(file).hasContent("rows");
        assertThat(folder.resolve("_delta_log")).doesNotExist();
    }

    @Test
    void everyStatementThatCreatesATableRefusesForeignFiles() throws IOException {
        Path file = file("000000_0");
        sql.run("CREATE TABLE other (id INT)");
        for (String atomic : List.of("false", "true")) {
            sql.set("table.rtas-ctas.atomicity-enabled", atomic);
            for (String statement :
                    List.of(
                            "CREATE TABLE IF NOT EXISTS t (id INT)",
                            "CREATE TABLE t LIKE other",
                            "CREATE TABLE delta.`" + folder + "` (id INT)",
                            "CREATE TABLE t AS SELECT 1 AS id",
                            "CREATE TABLE IF NOT EXISTS t AS SELECT 1 AS id",
                            "CREATE OR REPLACE TABLE t AS SELECT 1 AS id")) {
                assertThat(sql.error(statement)).as(statement).contains(file.toString());
            }
        }
        sql.run("CREATE CATALOG compat WITH ('type' = 'delta-catalog')").run("USE CATALOG compat");
        assertThat(
                        sql.error(
                                "CREATE TABLE t (id INT) WITH ('connector' = 'delta', 'table-path' = '%s')",
                                folder))
                .contains(file.toString());

        try (var files = Files.list(folder)) {
            assertThat(files).containsExactly(file);
        }
    }

    @Test
    void theFilesOfATableThatLostItsLogAreForeign() throws IOException {
        sql.run("CREATE TABLE IF NOT EXISTS t AS SELECT 1 AS id");
        String data = TestTables.open(folder).files().get(0).path();
        Files.move(folder.resolve("_delta_log"), warehouse.resolve("_removed_log"));

        assertThat(sql.error("CREATE TABLE t (city STRING)")).contains(data, "move the");
    }

    @Test
    void filesOfAnUncommittedCreateTableAsDoNotBlockTheName() throws IOException {
        TestTables.create(folder, "id INT, city STRING", "city").write(List.of(Row.of(1, "Oslo")));
        Files.move(folder.resolve("_delta_log"), warehouse.resolve("_removed_log"));
        file("_delta_log/." + UUID + ".tmp");
        file("_deltaj/upsert/keys");
        TableFolder.reserve(TestTables.open(folder).log());
        file("deletion_vector_" + UUID + ".bin");
        file(".part-" + UUID + ".zstd.parquet.crc");
        Files.createDirectories(folder.resolve("city=Rome"));

        sql.run("CREATE TABLE t AS SELECT 2 AS id");

        assertThat(sql.rows("SELECT * FROM t")).containsExactly("2");
    }

    /**
     * Creates the table as the DDL did before it checked the folder, and returns a file under it.
     */
    private Path createOverForeignFile() throws IOException {
        Path foreign = aged(file("city=Oslo/000000_0"));
        Transaction creation = Transaction.start(TestTables.open(folder).log());
        creation.updateMetadata(Metadata.of(Schemas.of("id INT"), List.of(), Map.of()));
        creation.commit(
                List.of(), Operation.of("CREATE TABLE").withParameter("partitionBy", List.of()));
        return foreign;
    }

    private static Path aged(Path file) throws IOException {
        return Files.setLastModifiedTime(
                file, FileTime.from(Instant.now().minus(Duration.ofDays(60))));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTableThatWasCreatedOverForeignFilesDoesNotDeleteThem(boolean logCleanedUp)
            throws IOException {
        folder = warehouse.resolve("d.db/t");
        Path foreign = createOverForeignFile();
        sql.run("CREATE TABLE d.a (id INT)");
        Table table = TestTables.open(folder);
        table.append(Row.of(1));
        if (logCleanedUp) {
            new RawLog(folder).checkpoint().delete(0, 0);
        }

        for (String statement :
                List.of(
                        "DROP TABLE d.t",
                        "DROP DATABASE d CASCADE",
                        "CALL sys.vacuum(table_name => 'd.t', dry_run => false)")) {
            assertThat(sql.error(statement)).contains(foreign.toString(), "Move them away");
        }
        assertThat(foreign).hasContent("rows");
        assertThat(table.rows()).containsExactly(Row.of(1));
        assertThat(sql.rows("SHOW TABLES FROM d")).containsExactly("a", "t");

        Files.move(foreign, warehouse.resolve("saved"));
        sql.run("DROP TABLE d.t");
        assertThat(folder).doesNotExist();
    }

    @Test
    void olderFilesThatTheLogNamesAreDroppedWithTheirTable() throws IOException {
        createOverForeignFile();
        aged(file("city=Oslo/000001_0"));
        aged(file("_SUCCESS"));
        AddFile live = AddFile.of("city=Oslo/000000_0", Map.of(), 4, 0);
        AddFile removed = AddFile.of("city=Oslo/000001_0", Map.of(), 4, 0);
        Table table = TestTables.open(folder);
        table.commit("CONVERT", List.of(live, removed));
        table.commit("DELETE", List.of(removed.remove(System.currentTimeMillis(), true)));

        sql.run("DROP TABLE t");

        assertThat(folder).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"CREATE TABLE t (id INT)", "CREATE TABLE IF NOT EXISTS t AS SELECT 1 AS id"})
    void aTableWhoseFolderWasCheckedOwnsAllFilesInIt(String creation) throws IOException {
        sql.run(creation);
        aged(file("moved-here.parquet"));

        sql.run("DROP TABLE t");

        assertThat(folder).doesNotExist();
    }
}
