package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.DeltaRs;
import io.deltaj.e2e.harness.FlinkProcesses;
import io.deltaj.e2e.jobs.SlowCopyJob;
import io.deltaj.e2e.jobs.SqlJob;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.Await;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.Shared;
import io.deltaj.testing.TestTables;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;

class CrashRecoveryIT {
    private static final long FLIGHTS = 3_000_000;
    private static final Map<String, String> RESTARTING =
            Map.of(
                    "execution.checkpointing.interval", "4s",
                    "execution.checkpointing.min-pause", "1s",
                    "restart-strategy.type", "fixed-delay",
                    "restart-strategy.fixed-delay.attempts", "10",
                    "restart-strategy.fixed-delay.delay", "1s");

    @TempDir Path folder;

    @Test
    void flightsReachBothTablesOnceThoughTheTaskManagerIsKilledTwice() throws Exception {
        Path input = flightsAsTable();
        Path byOrigin = folder.resolve("by_origin");
        Path release = folder.resolve("release");
        Path follower = folder.resolve("follower");
        String columns =
                "(`date` TIMESTAMP(6), delay BIGINT, distance BIGINT, origin STRING, destination"
                        + " STRING)";

        try (FlinkProcesses flink = new FlinkProcesses(folder)) {
            String load =
                    flink.submit(
                                    SlowCopyJob.class,
                                    RESTARTING,
                                    input.toString(),
                                    byOrigin.toString(),
                                    "origin",
                                    release.toString())
                            .get(0);
            Await.until(
                    "the table exists", () -> DeltaLog.forTable(byOrigin.toString()).tableExists());
            String follow =
                    flink.submit(
                                    SqlJob.class,
                                    RESTARTING,
                                    "CREATE TABLE by_origin %s WITH ('connector' = 'deltaj', 'path' = '%s')"
                                            .formatted(columns, byOrigin),
                                    "CREATE TABLE follower %s WITH ('connector' = 'deltaj', 'path' = '%s')"
                                            .formatted(columns, follower),
                                    "INSERT INTO follower SELECT * FROM by_origin")
                            .get(0);

            for (int kill = 1; kill <= 2; kill++) {
                for (Path table : List.of(byOrigin, follower)) {
                    awaitRows(
                            flink,
                            List.of(load, follow),
                            table,
                            TestTables.open(table).writtenRows() + 1);
                }
                assertThat(TestTables.open(byOrigin).writtenRows())
                        .as("rows before kill " + kill)
                        .isLessThan(FLIGHTS);
                int loadRestores = flink.checkpoints(load, "restored");
                int followRestores = flink.checkpoints(follow, "restored");
                flink.killTaskManager();
                Await.until(
                        "both jobs are restored",
                        () ->
                                flink.checkpoints(load, "restored") > loadRestores
                                        && flink.checkpoints(follow, "restored") > followRestores);
            }

            Files.createFile(release);
            awaitRows(flink, List.of(load, follow), follower, FLIGHTS);
            Await.until("the load has ended", () -> flink.state(load).equals("FINISHED"));
            int checkpoints = flink.checkpoints(follow, "completed");
            Await.until(
                    "repeated rows would have shown",
                    () -> flink.checkpoints(follow, "completed") >= checkpoints + 3);
        }

        assertThat(DeltaLog.forTable(byOrigin.toString()).update().getMetadata().partitionColumns())
                .containsExactly("origin");
        for (Path table : List.of(byOrigin, follower)) {
            assertThat(
                            DeltaRs.rows(
                                    table,
                                    """
                                    SELECT count(*), count(date), count(destination), sum(delay), sum(distance),
                                      count(DISTINCT origin), count(*) FILTER (WHERE origin = 'SFO')
                                    FROM t
                                    """))
                    .containsExactly("[3000000,3000000,3000000,20003603,2194861208,229,60869]");
            assertThat(DeltaRs.rows(table, "SELECT min(date), max(date) FROM t"))
                    .containsExactly(
                            "[%d,%d]"
                                    .formatted(
                                            micros("2001-01-01T00:01:00Z"),
                                            micros("2001-07-01T00:00:00Z")));
        }
    }

    /** Waits for as long as the table keeps growing and no job fails. */
    private static void awaitRows(FlinkProcesses flink, List<String> jobs, Path table, long rows) {
        for (long seen = TestTables.open(table).writtenRows();
                seen < rows;
                seen = TestTables.open(table).writtenRows()) {
            long before = seen;
            Await.until(
                    table + " grows beyond " + before,
                    () -> {
                        for (String job : jobs) {
                            flink.state(job);
                        }
                        return TestTables.open(table).writtenRows() > before;
                    });
        }
    }

    /** Returns a table whose version 0, which the copy reads, has all flights. */
    private Path flightsAsTable() throws Exception {
        Path table = Files.createDirectory(folder.resolve("input"));
        Path file =
                Files.copy(
                        Shared.path("data/flights-3m.parquet"), table.resolve("flights.parquet"));
        StructType schema =
                StructType.of()
                        .add("date", PrimitiveType.TIMESTAMP_NTZ)
                        .add("delay", PrimitiveType.LONG)
                        .add("distance", PrimitiveType.LONG)
                        .add("origin", PrimitiveType.STRING)
                        .add("destination", PrimitiveType.STRING);
        Set<String> features = Set.of("timestampNtz");
        new RawLog(table)
                .commit(
                        new Protocol(3, 7, features, features),
                        Metadata.of(schema),
                        AddFile.of("flights.parquet", Map.of(), Files.size(file), 0));
        return table;
    }

    private static long micros(String time) {
        return Instant.parse(time).toEpochMilli() * 1000;
    }
}
