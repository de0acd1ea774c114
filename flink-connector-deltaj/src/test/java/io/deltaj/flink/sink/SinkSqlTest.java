package io.deltaj.flink.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.Await;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;

import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The sink's rules for jobs, where the SQL planner builds the graph. */
@Timeout(120)
class SinkSqlTest {
    @TempDir Path folder;

    @AfterEach
    void cancelJobs() throws Exception {
        TestCluster.cancelJobs();
    }

    @Test
    void valuesAreCommittedWithoutCheckpointsAndExplainCreatesNothing() {
        Sql sql = declare(Sql.with(folder, Map.of("execution.runtime-mode", "streaming")));

        assertThat(sql.explain("INSERT INTO a VALUES (1)")).contains("Sink");
        assertThat(folder.resolve("a")).doesNotExist();
        assertThat(sql.error("INSERT INTO a SELECT id FROM ids"))
                .contains("execution.checkpointing.interval");
        sql.run("INSERT INTO a VALUES (1)");

        assertThat(TestTables.open(folder.resolve("a")).ids()).containsExactly(1);
    }

    @Test
    void sameStatementsWithTwoSinksClaimAllStateOfASavepoint() throws Exception {
        String savepoint = null;
        for (int run = 0; run < 2; run++) {
            Sql sql = declare(Sql.streaming(folder));
            if (savepoint != null) {
                sql.set("execution.state-recovery.path", savepoint);
            }
            long before = Math.max(0, Math.max(version("a"), version("b")));
            JobClient job =
                    sql.start(
                            "EXECUTE STATEMENT SET BEGIN INSERT INTO a SELECT id FROM ids; INSERT"
                                    + " INTO b SELECT id FROM ids; END");
            Await.until("both sinks commit", () -> version("a") > before && version("b") > before);
            savepoint =
                    job.stopWithSavepoint(
                                    false,
                                    folder.resolve("savepoints").toUri().toString(),
                                    SavepointFormatType.CANONICAL)
                            .get();
        }

        assertThat(TestTables.open(folder.resolve("a")).ids())
                .isEqualTo(TestTables.open(folder.resolve("b")).ids());
        assertThat(TestTables.open(folder.resolve("a")).snapshot().transactions()).hasSize(1);
        assertThat(TestTables.open(folder.resolve("b")).snapshot().transactions()).hasSize(1);
    }

    private Sql declare(Sql sql) {
        sql.run(
                "CREATE TEMPORARY TABLE ids (id INT) WITH ('connector' = 'datagen',"
                        + " 'rows-per-second' = '20', 'scan.parallelism' = '1')");
        for (String name : List.of("a", "b")) {
            sql.run(
                    "CREATE TEMPORARY TABLE %s (id INT) WITH ('connector' = 'deltaj', 'path' ="
                            + " '%s')",
                    name, folder.resolve(name));
        }
        return sql;
    }

    private long version(String table) {
        return TestTables.open(folder.resolve(table)).snapshot().getVersion();
    }
}
