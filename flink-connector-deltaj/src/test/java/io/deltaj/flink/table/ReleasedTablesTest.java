package io.deltaj.flink.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.maintenance.DeltaMaintenance;
import io.deltaj.log.files.LogPaths;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Tables stay usable although the first release stored definitions that are now refused. */
class ReleasedTablesTest {
    private static final String STATS_COLUMNS = "delta.dataSkippingStatsColumns";

    @TempDir Path warehouse;
    private Path folder;
    private Sql sql;

    @BeforeEach
    void open() {
        folder = warehouse.resolve("default.db/t");
        sql = Sql.batch(warehouse);
    }

    @Test
    void storedNullRowsOutliveRewritesAndANewOneIsRefusedWithARemedyThatWorks() throws Exception {
        Table table = TestTables.create(folder, "id INT, home ROW<zip INT>");
        table.append(Row.of(1, null), Row.of(2, Row.of(150)));
        table.append(Row.of(3, null));
        redefine(table, "(zip.*?nullable\\W+)true", "$1false");

        sql.run("DELETE FROM t WHERE id = 2");
        DeltaMaintenance.forTable(folder.toString()).optimize().run(TestCluster.environment());
        assertThat(sql.error("INSERT INTO t (id) VALUES (4)"))
                .contains("MODIFY `home` <its type without NOT NULL> AFTER `id`");
        sql.run("ALTER TABLE t MODIFY `home` ROW<zip INT> AFTER `id`")
                .run("INSERT INTO t (id) VALUES (4)");

        assertThat(TestTables.open(folder).files()).hasSize(2);
        assertThat(TestTables.open(folder).rows())
                .containsExactlyInAnyOrder(Row.of(1, null), Row.of(3, null), Row.of(4, null));
    }

    @Test
    void aDeclaredListOfStatisticsColumnsStillFitsOnceTheStoredOneIsMended() throws Exception {
        Table table = TestTables.create(folder, "id INT, ok BOOLEAN", Map.of(STATS_COLUMNS, "id"));
        redefine(table, "(StatsColumns\":\"id)", "$1,ok");
        String declare =
                "CREATE TEMPORARY TABLE %s (id INT, ok BOOLEAN) WITH ('connector' = 'deltaj', 'path' = '%s', '%s' = '%s')";

        sql.run("ALTER TABLE t SET ('delta.checkpointInterval' = '20')")
                .run(declare, "released", folder, STATS_COLUMNS, "id,ok")
                .run(declare, "misspelled", folder, STATS_COLUMNS, "id,okk")
                .run("INSERT INTO released VALUES (1, true)");

        assertThat(TestTables.open(folder).snapshot().getMetadata().configuration())
                .containsEntry(STATS_COLUMNS, "id");
        assertThat(TestTables.open(folder).rows()).containsExactly(Row.of(1, true));
        assertThat(sql.error("INSERT INTO misspelled VALUES (2, true)")).contains("'id,okk'");
    }

    /** Edits the metadata in version 0, and deletes the checksum files, which repeat it. */
    private void redefine(Table table, String regex, String replacement) throws IOException {
        table.log().awaitMaintenance();
        Path log = folder.resolve(LogPaths.DIRECTORY);
        for (long version = table.snapshot().getVersion(); version >= 0; version--) {
            Files.deleteIfExists(log.resolve(LogPaths.prefix(version) + ".crc"));
        }
        Path commit = log.resolve(LogPaths.prefix(0) + ".json");
        String text = Files.readString(commit);
        assertThat(text).containsPattern(regex);
        Files.writeString(commit, text.replaceAll(regex, replacement));
    }
}
