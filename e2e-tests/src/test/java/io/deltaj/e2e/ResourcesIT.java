package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.DeltaRs;
import io.deltaj.e2e.harness.Deployment;
import io.deltaj.e2e.harness.FlinkProcesses;
import io.deltaj.e2e.harness.Programs;
import io.deltaj.e2e.jobs.CancelledJobs;
import io.deltaj.testing.Await;
import io.deltaj.testing.Folders;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What jobs take from a TaskManager with a heap of 512 MB, and whether they give it back. */
class ResourcesIT {
    @TempDir static Path folder;
    private static FlinkProcesses flink;

    private record Usage(long threads, long classLoaders, List<Path> temporaryFiles) {}

    /** In a job jar, each job loads the connector anew, and a leak would pin it in metaspace. */
    @BeforeAll
    static void start() throws Exception {
        flink =
                new FlinkProcesses(
                        folder,
                        Deployment.JOB_JAR_2_2,
                        Map.of(
                                "taskmanager.memory.task.heap.size",
                                "384m",
                                "slot.idle.timeout",
                                "1s"));
    }

    @AfterAll
    static void stop() throws Exception {
        flink.close();
    }

    @Test
    void tenThousandPartitionsFitOneCheckpoint() throws Exception {
        Path table = folder.resolve("partitions");

        fill(table, "PARTITIONED BY (p)", 1_000_000, 10_000);

        assertThat(DeltaRs.rows(table, "SELECT count(*), count(DISTINCT p), sum(id) FROM t"))
                .containsExactly("[1000000,10000,500000500000]");
    }

    @Test
    void cancelledJobsLeaveNothingBehind() throws Exception {
        Path input = folder.resolve("input");
        String output = folder.resolve("output").toString();
        fill(input, "", 200_000, 1);
        flink.submit(CancelledJobs.class, Map.of(), input.toString(), output, "5");
        Usage early = usage();

        assertThat(flink.submit(CancelledJobs.class, Map.of(), input.toString(), output, "25"))
                .hasSize(25);

        // Anything that each job left behind would show 25 times.
        Await.untilAsserted(
                () -> {
                    Usage late = usage();
                    assertThat(late.threads()).as("threads").isLessThan(early.threads() + 15);
                    assertThat(late.classLoaders())
                            .as("class loaders")
                            .isLessThan(early.classLoaders() + 5);
                    assertThat(late.temporaryFiles())
                            .as("temporary files")
                            .hasSizeLessThan(early.temporaryFiles().size() + 15);
                });
    }

    /**
     * Flink's cache of generated code holds SQL jobs' class loaders by soft references, which this
     * TaskManager clears at each collection. A loader that stays is held by something else.
     */
    @Test
    void sqlJobsLeaveNoClassesBehind() throws Exception {
        List<String> script =
                new ArrayList<>(
                        List.of(
                                "MODE batch",
                                "CREATE CATALOG lake WITH ('type' = 'deltaj', 'warehouse' = '%s')"
                                        .formatted(folder.resolve("lake")),
                                "USE CATALOG lake",
                                "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, n INT) WITH ('parquet.compression' = 'zstd')"));
        for (int i = 0; i < 4; i++) {
            script.add("INSERT INTO t VALUES (%d, 0)".formatted(i));
            script.add("UPDATE t SET n = n + 1 WHERE n >= 0");
        }
        script.add("SELECT SUM(n) FROM t");
        long before = usage().classLoaders();

        assertThat(flink.sql(script.toArray(String[]::new))).containsExactly("+I[10]");

        // The JDK and Flink's thread pools each keep the last one that they saw.
        Await.untilAsserted(() -> assertThat(usage().classLoaders()).isLessThan(before + 5));
    }

    private static void fill(Path table, String partitioning, int rows, int partitions)
            throws Exception {
        flink.sql(
                "CREATE TABLE ids (id BIGINT, text STRING) WITH ('connector' = 'datagen', 'rows-per-second' = '100000000', 'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '%d', 'fields.text.length' = '40', 'number-of-rows' = '%d')"
                        .formatted(rows, rows),
                "CREATE TABLE t (id BIGINT, text STRING, p INT) %s WITH ('connector' = 'deltaj', 'path' = '%s')"
                        .formatted(partitioning, table),
                "SET execution.checkpointing.interval=1h",
                "SET execution.checkpointing.min-pause=1h",
                "SET parallelism.default=1",
                "INSERT INTO t SELECT id, text, CAST(MOD(id, %d) AS INT) FROM ids"
                        .formatted(partitions));
    }

    private static Usage usage() throws Exception {
        jcmd("GC.run");

        return new Usage(
                jcmd("Thread.print").stream().filter(line -> line.startsWith("\"")).count(),
                jcmd("VM.classloader_stats").stream()
                        .filter(line -> line.contains("ChildFirstClassLoader"))
                        .count(),
                // Flink itself keeps each job's jar and graph for a while.
                Folders.entries(flink.temporaryFolder()).keySet().stream()
                        .filter(
                                file ->
                                        !file.toString()
                                                .matches(".*/(blobStorage|executionGraphStore).*"))
                        .toList());
    }

    private static List<String> jcmd(String command) throws Exception {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        return Programs.run(
                "jcmd", new ProcessBuilder(jcmd, String.valueOf(flink.taskManagerPid()), command));
    }
}
