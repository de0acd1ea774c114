package io.deltaj.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.DeltaRs;
import io.deltaj.e2e.harness.Deployment;
import io.deltaj.e2e.harness.FlinkProcesses;
import io.deltaj.e2e.jobs.SqlJob;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.Await;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.stream.Stream;

class LargeLogIT {
    private static final int FOLDERS = 1000;
    private static final int FILES = FOLDERS * 1000;
    private static final int COMMITS = 100_000;

    @TempDir Path folder;

    @Test
    void millionFilesNeedLittleStateAndASmallJobManager() throws Exception {
        Path table = syntheticTable();
        Map<String, String> keepsAll = Map.of("execution.checkpointing.num-retained", "10000");
        try (FlinkProcesses flink = new FlinkProcesses(folder, Deployment.chosen(), keepsAll)) {
            follow(flink, table, "snapshot", "", FILES);
            follow(
                    flink,
                    table,
                    "commits",
                    "/*+ OPTIONS('scan.start-version' = '0') */ WHERE part < 20",
                    FILES / 50);
        }
    }

    private void follow(FlinkProcesses flink, Path table, String name, String clauses, long files)
            throws Exception {
        Path output = folder.resolve(name);
        String job =
                flink.submit(
                                SqlJob.class,
                                Map.of(
                                        "execution.checkpointing.interval", "1s",

                                        // So that _metadata holds the enumerator's state, not the
                                        // readers'.
                                        "execution.checkpointing.data-inline-threshold", "0"),
                                "CREATE TABLE big (id BIGINT, part INT, _file_path STRING METADATA VIRTUAL) WITH ('connector' = 'deltaj', 'path' = '%s')"
                                        .formatted(table),
                                "CREATE TABLE seen (id BIGINT, file STRING) WITH ('connector' = 'deltaj', 'path' = '%s')"
                                        .formatted(output),
                                "INSERT INTO seen SELECT id, _file_path FROM big " + clauses)
                        .get(0);
        for (long seen = 0; seen < files; seen = TestTables.open(output).writtenRows()) {
            long before = seen;
            Await.until(
                    "more files are read",
                    () ->
                            flink.state(job) != null
                                    && TestTables.open(output).writtenRows() > before);
        }

        assertThat(DeltaRs.rows(output, "SELECT count(*), count(DISTINCT file), sum(id) FROM t"))
                .containsExactly("[%d,%d,%d]".formatted(files, files, files * 7));
        try (Stream<Path> checkpoints = Files.list(flink.checkpointFolder(job))) {
            LongSummaryStatistics sizes =
                    checkpoints
                            .map(checkpoint -> checkpoint.resolve("_metadata"))
                            .filter(Files::exists)
                            .mapToLong(file -> file.toFile().length())
                            .summaryStatistics();
            System.out.printf(
                    "Reading the %s: %d checkpoints, the largest with %d bytes of metadata%n",
                    name, sizes.getCount(), sizes.getMax());
            assertThat(sizes.getCount()).isGreaterThan(1);
            assertThat(sizes.getMax()).isBetween(1L, 100_000L);
        }
    }

    /** Every path leads, through links, to the same file of one row. */
    private Path syntheticTable() throws IOException {
        Path seed = folder.resolve("warehouse/default.db/seed");
        Sql.batch(folder.resolve("warehouse"))
                .run("CREATE TABLE seed (id BIGINT)")
                .run("INSERT INTO seed VALUES (7)");
        Path file =
                seed.resolve(
                        DeltaLog.forTable(seed.toString()).update().getAllFiles().get(0).path());
        Path files = Files.createDirectory(folder.resolve("files"));
        for (int i = 0; i < FILES / FOLDERS; i++) {
            Files.createLink(files.resolve(fileName(i)), file);
        }
        Path table = Files.createDirectory(folder.resolve("big"));
        for (int part = 0; part < FOLDERS; part++) {
            Files.createSymbolicLink(table.resolve("part=" + part), files);
        }

        long size = Files.size(file);
        StructType schema =
                StructType.of().add("id", PrimitiveType.LONG).add("part", PrimitiveType.INTEGER);
        RawLog log = new RawLog(table);
        List<Action> actions =
                new ArrayList<>(
                        List.of(Protocol.of(1, 2), Metadata.of(schema, List.of("part"), Map.of())));
        for (int i = 0; i < FILES; i++) {
            String part = String.valueOf(i % FOLDERS);
            actions.add(
                    AddFile.of(
                            "part=" + part + "/" + fileName(i / FOLDERS),
                            Map.of("part", part),
                            size,
                            log.version() + 1));
            if ((i + 1) % (FILES / COMMITS) == 0) {
                log.commit(actions.stream());
                actions.clear();
            }
        }
        return table;
    }

    private static String fileName(int number) {
        return "part-00000-5b1c7a52-0d7e-4c0e-9d3b-"
                + (100_000_000_000L + number)
                + "-c000.snappy.parquet";
    }
}
