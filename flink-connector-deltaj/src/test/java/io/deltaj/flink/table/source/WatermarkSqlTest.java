package io.deltaj.flink.table.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;

@Timeout(90)
class WatermarkSqlTest {
    private static final String WINDOWS =
            """
            WITH all_rows AS (
              SELECT ts FROM early /*+ OPTIONS(%1$s) */
              UNION ALL SELECT ts FROM behind /*+ OPTIONS(%1$s %2$s) */)
            SELECT SECOND(window_start), COUNT(*)
            FROM TABLE(TUMBLE(TABLE all_rows, DESCRIPTOR(ts), INTERVAL '10' SECOND))
            GROUP BY window_start, window_end
            """;
    private static final String FAST = "'scan.poll-interval' = '20ms', 'scan.parallelism' = '2'";

    @TempDir Path warehouse;

    @AfterEach
    void cancel() throws Exception {
        TestCluster.cancelJobs();
    }

    private Sql twoTables() {
        Sql sql = Sql.streaming(warehouse);
        for (String name : List.of("early", "behind")) {
            sql.run("CREATE TABLE %s (ts TIMESTAMP_LTZ(3), WATERMARK FOR ts AS ts)", name);
        }
        append("early", 1, 15, 25, 55);
        append("behind", 2, 12);
        return sql;
    }

    private void append(String name, long... seconds) {
        for (long second : seconds) {
            TestTables.open(warehouse.resolve("default.db/" + name))
                    .append(Row.of(Instant.ofEpochSecond(second)));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                ", 'scan.watermark.alignment.group' = 'g', 'scan.watermark.alignment.max-drift' = '1s', 'scan.watermark.alignment.update-interval' = '20ms', 'scan.watermark.emit.strategy' = 'on-event'"
            })
    void windowsOverAUnionWaitForTheTableThatCommitsLater(String options) throws Exception {
        try (Sql.Running windows = twoTables().follow(WINDOWS, FAST + options, "")) {
            assertThat(windows.take(1)).containsExactly("0, 2");
            // The delay is the input: long enough for a table to be taken for idle.
            Thread.sleep(600);
            append("behind", 18, 21, 35);
            assertThat(windows.take(2)).containsExactly("10, 3", "20, 2");
        }
    }

    @Test
    void anIdleTimeoutLetsWindowsPassAQuietTable() {
        try (Sql.Running windows =
                twoTables().follow(WINDOWS, FAST, ", 'scan.watermark.idle-timeout' = '100ms'")) {
            assertThat(windows.take(3)).containsExactly("0, 2", "10, 2", "20, 1");
        }
    }
}
