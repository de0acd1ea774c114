package io.deltaj.flink.table.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.testing.Shared;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Real data under its real column names: a wider overwrite, time travel, and one erasure. */
class BirdstrikesTest {
    private static final String COLUMNS =
            """
            `Airport Name` STRING, `Aircraft Make Model` STRING, `Effect Amount of damage` STRING,
            `Flight Date` DATE, `Aircraft Airline Operator` STRING, `TableOrigin State` STRING,
            `Phase of flight` STRING, `Wildlife Size` STRING, `Wildlife Species` STRING,
            `Time of day` STRING, `Cost Other` INT, `Cost Repair` INT, `Cost Total $` BIGINT,
            `Speed IAS in knots` INT\
            """;
    private static final String FIGURES =
            "SELECT COUNT(*), COUNT(DISTINCT `TableOrigin State`), SUM(`Cost Total $`),"
                    + " COUNT(*) - COUNT(`Speed IAS in knots`) FROM strikes";

    @TempDir Path folder;

    @Test
    void tableGainsAColumnAndLosesOneRecordByChangingOneFile() throws Exception {
        List<String> lines = Files.readAllLines(Shared.path("data/birdstrikes.csv"));
        Path csv = Files.write(folder.resolve("rows.csv"), lines.subList(1, lines.size()));
        Sql sql = Sql.batch(folder.resolve("lake"));
        Table table = TestTables.open(folder.resolve("lake/default.db/strikes"));
        sql.run(
                "CREATE TEMPORARY TABLE report (%s) WITH ('connector' = 'filesystem',"
                        + " 'path' = '%s', 'format' = 'csv', 'csv.null-literal' = '')",
                COLUMNS, csv);
        sql.run("CREATE TABLE strikes (%s) PARTITIONED BY (`TableOrigin State`)", COLUMNS);
        sql.run("INSERT INTO strikes SELECT * FROM report");
        sql.run(
                "CREATE TEMPORARY TABLE wider (%s, costly BOOLEAN)"
                        + " WITH ('connector' = 'deltaj', 'path' = '%s')",
                COLUMNS, table.path());
        String overwrite = "INSERT OVERWRITE wider %s SELECT *, `Cost Total $` > 0 FROM strikes";

        assertThat(sql.error(overwrite, "")).contains("no column `costly`", "'merge'");
        sql.run(overwrite, "/*+ OPTIONS('sink.schema-evolution' = 'merge') */");

        assertThat(sql.rows(FIGURES)).containsExactly("10000, 29, 40545276, 2836");
        assertThat(table.snapshot().getSchema().names()).hasSize(15).endsWith("costly");
        assertThat(sql.error("SELECT costly FROM `strikes@v1`")).contains("'costly' not found");

        sql.run(
                "DELETE FROM strikes WHERE `Flight Date` = DATE '1990-01-08'"
                        + " AND `Aircraft Make Model` = 'T-38A'");

        assertThat(table.rows()).hasSize(9999);
        assertThat(table.log().readCommit(3).orElseThrow().getActions())
                .satisfiesOnlyOnce(action -> assertThat(action).isInstanceOf(RemoveFile.class))
                .satisfiesOnlyOnce(action -> assertThat(action).isInstanceOf(AddFile.class));
    }
}
