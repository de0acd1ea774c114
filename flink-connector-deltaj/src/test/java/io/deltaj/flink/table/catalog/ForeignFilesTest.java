package io.deltaj.flink.table.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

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
    void filesOfAnUncommittedCreateTableAsDoNotBlockTheName() throws IOException {
        TestTables.create(folder, "id INT, city STRING", "city").write(List.of(Row.of(1, "Oslo")));
        Files.move(folder.resolve("_delta_log"), warehouse.resolve("_removed_log"));
        file("_delta_log/." + UUID + ".tmp");
        file("_deltaj/upsert/keys");
        file("deletion_vector_" + UUID + ".bin");
        file(".part-" + UUID + ".zstd.parquet.crc");
        Files.createDirectories(folder.resolve("city=Rome"));

        sql.run("CREATE TABLE t AS SELECT 2 AS id");

        assertThat(sql.rows("SELECT * FROM t")).containsExactly("2");
    }
}
