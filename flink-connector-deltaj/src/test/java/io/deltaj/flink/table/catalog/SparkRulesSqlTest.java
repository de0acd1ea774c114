package io.deltaj.flink.table.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.schema.SchemaJson;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** The catalog stores and shows types and partition values as Spark understands them. */
class SparkRulesSqlTest {
    @TempDir Path warehouse;
    private Path folder;
    private Sql sql;

    @BeforeEach
    void open() {
        folder = warehouse.resolve("default.db/t");
        sql = Sql.batch(warehouse);
    }

    /** Counts the NOT NULLs of the stored schema, at any depth. */
    private long notNulls() {
        String json = SchemaJson.toJson(TestTables.open(folder).snapshot().getSchema());
        return json.split(":false", -1).length - 1L;
    }

    @ParameterizedTest
    @ValueSource(strings = {"false", "true"})
    void aQuerysTypesBringNoNotNullIntoArraysAndMaps(String atomic) {
        sql.set("table.rtas-ctas.atomicity-enabled", atomic);
        String query = "SELECT ARRAY[ROW(%1$d, 'x')] AS items, MAP['k', ROW(%1$d)] AS named";

        sql.run("CREATE TABLE t AS " + query, 1);
        assertThat(notNulls()).as("only the two columns").isEqualTo(2);

        sql.run("REPLACE TABLE t AS " + query, 2);
        assertThat(notNulls()).isEqualTo(2);
        assertThat(sql.rows("SELECT * FROM t")).containsExactly("[+I[2, x]], {k=+I[2]}");
    }

    @Test
    void aFieldOfANullableRowIsStoredAndShownAsNullable() {
        sql.run("CREATE TABLE t (id INT, home ROW<zip INT NOT NULL>)")
                .run(
                        "ALTER TABLE t ADD (office ROW<zip INT NOT NULL>, past ARRAY<ROW<zip INT NOT NULL>>)")
                .run("ALTER TABLE t MODIFY home ROW<zip INT NOT NULL, floor_ INT NOT NULL>")
                .run("INSERT INTO t (id) VALUES (1)");

        assertThat(notNulls()).isZero();
        assertThat(sql.rows("SHOW CREATE TABLE t").get(0)).doesNotContain("NOT NULL");
        assertThat(sql.rows("SELECT * FROM t")).containsExactly("1, null, null, null");
    }

    @Test
    void aNotNullThatIsShownAsNullableCanBeRemoved() throws Exception {
        TestTables.create(folder, "id INT, home ROW<zip INT>").log().awaitMaintenance();
        Path commit = folder.resolve("_delta_log/" + LogPaths.prefix(0) + ".json");
        Files.writeString(
                commit,
                Files.readString(commit).replaceFirst("(zip.*?nullable\\W+)true", "$1false"));
        Files.deleteIfExists(commit.resolveSibling(LogPaths.prefix(0) + ".crc"));
        sql.run("ALTER TABLE t MODIFY home ROW<zip INT> COMMENT 'Where to send it'");
        assertThat(notNulls()).isEqualTo(1);

        assertThat(sql.error("ALTER TABLE t MODIFY home ROW<zip INT> COMMENT 'Where to send it'"))
                .contains("zip", "with a position");
        sql.run("ALTER TABLE t MODIFY home ROW<zip INT> AFTER id")
                .run("INSERT INTO t (id) VALUES (1)");

        assertThat(notNulls()).isZero();
    }

    @Test
    void aPartitionTimeWithoutAnOffsetIsShownInTheSessionsZone() {
        Table table = TestTables.create(folder, "id INT, placed TIMESTAMP_LTZ(6)", "placed");
        AddFile file = table.write(List.of(Row.of(1, Instant.EPOCH))).get(0);
        Map<String, String> partition = Map.of("placed", "2025-01-02 03:00:00");
        table.commit("WRITE", List.of(AddFile.of(file.path(), partition, file.size(), 0)));
        sql.set("table.local-time-zone", "Europe/Oslo");

        for (String statement :
                List.of(
                        "SHOW PARTITIONS t",
                        "SHOW PARTITIONS t PARTITION (placed = '2025-01-02 03:00:00')",
                        "SELECT partition_values FROM `t$files`",
                        "SELECT partition_values FROM `t$partitions`")) {
            assertThat(sql.rows(statement))
                    .as(statement)
                    .singleElement()
                    .asString()
                    .contains("2025-01-02T02:00:00");
        }
    }
}
