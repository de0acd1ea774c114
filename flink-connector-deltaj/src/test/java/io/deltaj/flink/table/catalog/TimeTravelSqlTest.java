package io.deltaj.flink.table.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.files.LogPaths;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;

class TimeTravelSqlTest {
    @TempDir Path warehouse;
    private Path folder;
    private Sql sql;

    @BeforeEach
    void open() {
        folder = warehouse.resolve("default.db/t");
        sql = Sql.batch(warehouse);
    }

    /** Version 0 is from 1 January 2020, row 1 from the 2nd and row 2 from the 3rd. */
    private Table tableThatLastChangedIn2020() throws Exception {
        Table table = TestTables.create(folder, "id INT");
        table.append(Row.of(1));
        table.append(Row.of(2));
        for (int version = 0; version <= 2; version++) {
            Files.setLastModifiedTime(
                    Path.of(LogPaths.commit(table.log().root(), version).path()),
                    FileTime.from(Instant.parse("2020-01-0%dT00:00:00Z".formatted(version + 1))));
        }
        return TestTables.open(folder);
    }

    @Test
    void aPastTimeWithNoCommitSinceGivesTheLatestVersion() throws Exception {
        tableThatLastChangedIn2020();
        sql.run(
                "CREATE TEMPORARY TABLE w WITH ('connector' = 'deltaj', 'path' = '%s', 'scan.timestamp' = '2021-01-01')",
                folder);

        for (String query :
                List.of(
                        "SELECT * FROM t FOR SYSTEM_TIME AS OF TIMESTAMP '2021-01-01 00:00:00'",
                        "SELECT * FROM t /*+ OPTIONS('scan.timestamp' = '2021-01-01') */",
                        "SELECT * FROM w")) {
            assertThat(sql.rows(query)).as(query).containsExactly("1", "2");
        }
        assertThat(
                        sql.rows(
                                """
                                SELECT t.id FROM (SELECT *, PROCTIME() AS now FROM (VALUES (2)) AS v (id)) AS facts
                                JOIN t /*+ OPTIONS('scan.timestamp' = '2021-01-01') */
                                FOR SYSTEM_TIME AS OF facts.now ON facts.id = t.id
                                """))
                .containsExactly("2");
        sql.run("CALL sys.restore(table_name => 't', as_of => '2021-01-01')");
        assertThat(TestTables.open(folder).rows()).hasSize(2);
    }

    @Test
    void aFutureTimeIsRefused() throws Exception {
        tableThatLastChangedIn2020();

        for (String statement :
                List.of(
                        "SELECT * FROM t FOR SYSTEM_TIME AS OF TIMESTAMP '2200-01-01 00:00:00'",
                        "SELECT * FROM t /*+ OPTIONS('scan.timestamp' = '2200-01-01') */",
                        "CALL sys.restore(table_name => 't', as_of => '2200-01-01')")) {
            assertThat(sql.error(statement)).as(statement).contains("is in the future");
        }
    }

    @Test
    void deltaLogStillRefusesAnyTimeAfterTheLastCommit() throws Exception {
        DeltaLog log = tableThatLastChangedIn2020().log();
        long later = Instant.parse("2021-01-01T00:00:00Z").toEpochMilli();

        assertThatThrownBy(() -> log.getSnapshotForTimestampAsOf(later))
                .hasMessageContaining("after the latest");
    }
}
