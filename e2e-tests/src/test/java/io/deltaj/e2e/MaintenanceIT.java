package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.Spark;
import io.deltaj.log.DeltaLog;
import io.deltaj.testing.Corpus;
import io.deltaj.testing.Folders;
import io.deltaj.testing.Shared;
import io.deltaj.testing.Sql;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Spark and deltaj each understand the other's maintenance. */
class MaintenanceIT {
    @TempDir Path warehouse;

    @ParameterizedTest
    @ValueSource(strings = {"modern", "dv-cdf", "column-mapping"})
    void sparkReadsTheSameRowsAfterOurRestoreOptimizeAndVacuum(String corpusTable)
            throws Exception {
        Path table =
                Shared.copy(
                        Corpus.table("spark/" + corpusTable), warehouse.resolve("default.db/t"));
        String name = Spark.name(table);
        String query =
                "SELECT *"
                        + (corpusTable.equals("modern")
                                ? ", _metadata.row_id, _metadata.row_commit_version"
                                : "")
                        + " FROM "
                        + name;
        List<String> rows = Spark.rows(query);
        long version = DeltaLog.forTable(table.toString()).update().getVersion();
        Sql flink = Sql.batch(warehouse);

        flink.run("DELETE FROM t WHERE MOD(id, 2) = 0");
        flink.collect(
                "CALL sys.restore(table_name => 'default.t', version => CAST(%d AS BIGINT))",
                version);
        assertThat(Spark.rows(query)).isEqualTo(rows);

        flink.collect(
                "CALL sys.optimize(table_name => 'default.t'%s)",
                corpusTable.equals("modern") ? "" : ", zorder_by => 'id'");
        long filesBefore = ageAndCountFiles(table);
        flink.collect(
                "CALL sys.vacuum(table_name => 'default.t', dry_run => false, retain_hours =>"
                        + " CAST(0 AS DOUBLE), force => true)");

        assertThat(ageAndCountFiles(table)).isLessThan(filesBefore);
        assertThat(Spark.rows(query)).isEqualTo(rows);
        assertThat(Spark.sql("DESCRIBE HISTORY %s LIMIT 5", name))
                .extracting(commit -> commit.get(4))
                .containsExactly("VACUUM END", "VACUUM START", "OPTIMIZE", "RESTORE", "DELETE");
    }

    @Test
    void maintenanceTableReportsWhatSparkDid() {
        Path table =
                Shared.copy(Corpus.table("spark/append-only"), warehouse.resolve("default.db/t"));
        long version = DeltaLog.forTable(table.toString()).update().getVersion();

        Spark.sql("OPTIMIZE %s", Spark.name(table));
        Spark.sql("SET spark.databricks.delta.vacuum.logging.enabled = true");
        Spark.sql("VACUUM %s", Spark.name(table));

        assertThat(Sql.batch(warehouse).rows("SELECT operation, version FROM `t$maintenance`"))
                .containsExactly("OPTIMIZE, " + (version + 1), "VACUUM, " + (version + 3));
    }

    /** Makes the data files old, since vacuum spares a young file that no commit names. */
    private static long ageAndCountFiles(Path table) throws Exception {
        return Folders.ageAll(table, Duration.ofDays(2)).size();
    }
}
