package io.deltaj.flink.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sink.People;
import io.deltaj.log.action.Action;
import io.deltaj.testing.Await;
import io.deltaj.testing.AwaitBackgroundWork;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.testutils.CommonTestUtils;
import org.apache.flink.types.Row;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Writes a {@link Generation}. Each savepoint is taken in the middle of the input, and with files
 * that the sink has not committed.
 */
@EnabledIfSystemProperty(named = "deltaj.generation", matches = "\\d+")
class NewGenerationTest {
    private static final Map<String, String> SETTINGS =
            Map.of(
                    "execution.checkpointing.interval", "1h",
                    "execution.checkpointing.min-pause", "1h",
                    // State that Flink puts inside the metadata is labelled with its absolute path.
                    "execution.checkpointing.data-inline-threshold", "0");

    @Test
    void writeWarehouse() {
        Sql.batch(newFolder(Generation.WAREHOUSE))
                .run("CREATE DATABASE city COMMENT 'Dispatch' WITH ('team' = 'night')")
                .run(
                        """
                        CREATE TABLE city.calls (
                          id INT, placed TIMESTAMP(3), `next` AS id + 1,
                          `version` BIGINT METADATA FROM '_commit_version' VIRTUAL,
                          WATERMARK FOR placed AS placed - INTERVAL '5' SECOND,
                          CONSTRAINT pk PRIMARY KEY (id) NOT ENFORCED)
                        WITH ('parquet.compression' = 'zstd')
                        """);
    }

    @ParameterizedTest
    @EnumSource
    void writeSavepoint(CopyJob copy, @TempDir File work) throws Exception {
        var target = newFolder(copy.folderName());
        Table in =
                TestTables.create(
                        new File(work, "in"),
                        "id INT NOT NULL, text STRING",
                        TestTables.DELETION_VECTORS);
        in.append(rows(0, 100, "first"));

        JobClient job = copy.start(work.toPath(), SETTINGS);
        String savepoint;
        try {
            Await.until("the snapshot is read", () -> CopyJob.PASSED.get() == 100);
            TestCluster.get().triggerCheckpoint(job.getJobID()).get();
            Table out = TestTables.open(new File(work, "out"));
            Await.until("the snapshot is committed", () -> out.rows().size() == 100);
            if (copy == CopyJob.UPSERT) {
                // The pending flush then names change files too.
                out.alter(now -> now.withProperty(People.CHANGE_FEED, "true"));
            }
            CopyJob.pauseMillis = 20;
            CopyJob.emitsWatermark = true;
            change(copy, in);
            Await.until("the source is inside a file", () -> CopyJob.PASSED.get() > 150);
            // Flink commits nothing for a savepoint that does not stop the job.
            savepoint =
                    job.triggerSavepoint(work.toURI().toString(), SavepointFormatType.CANONICAL)
                            .get();
        } finally {
            TestCluster.cancelJobs();
        }

        store(savepoint, work, target);
    }

    @Test
    void writeSavepointUnderRules(@TempDir File work) throws Exception {
        var target = newFolder(RulesJob.FOLDER);
        Table in = RulesJob.createTables(work.toPath());
        in.append(RulesJob.COMMITTED);
        JobClient job = RulesJob.start(work.toPath(), SETTINGS);
        String savepoint;
        try {
            Await.until("the snapshot is read", () -> CopyJob.PASSED.get() == 4);
            TestCluster.get().triggerCheckpoint(job.getJobID()).get();
            Table out = TestTables.open(new File(work, "out"));
            Await.until("the snapshot is committed", () -> out.rows().size() == 2);
            in.append(RulesJob.PENDING);
            Await.until("the changes are read", () -> CopyJob.PASSED.get() == 8);
            savepoint =
                    job.triggerSavepoint(work.toURI().toString(), SavepointFormatType.CANONICAL)
                            .get();
        } finally {
            TestCluster.cancelJobs();
        }
        store(savepoint, work, target);
    }

    @Test
    void writeSavepointOfManyTables(@TempDir File work) throws Exception {
        var target = newFolder(MirrorJob.FOLDER);
        Table in = TestTables.create(new File(work, "in"), "word STRING, id INT");
        in.append(MirrorJob.COMMITTED);
        JobClient job = MirrorJob.start(work.toPath(), SETTINGS);
        String savepoint;
        try {
            Await.until("the snapshot is read", () -> CopyJob.PASSED.get() == 6);
            CommonTestUtils.waitForAllTaskRunning(TestCluster.get(), job.getJobID(), false);
            TestCluster.get().triggerCheckpoint(job.getJobID()).get();
            for (String name : List.of("items", "log", "temp", "again", "late")) {
                Table out = TestTables.open(new File(work, "out/shop.db/" + name));
                Await.until("the snapshot is committed", () -> out.writtenRows() > 0);
            }
            in.append(MirrorJob.PENDING);
            Await.until("the changes are read", () -> CopyJob.PASSED.get() == 17);
            savepoint =
                    job.triggerSavepoint(work.toURI().toString(), SavepointFormatType.CANONICAL)
                            .get();
        } finally {
            TestCluster.cancelJobs();
        }
        store(savepoint, work, target);
    }

    private static void store(String savepoint, File work, java.nio.file.Path target)
            throws Exception {
        AwaitBackgroundWork.logUpkeep();
        Path to = new Path(target.toUri());
        FileUtils.copy(new Path(savepoint), new Path(to, "savepoint"), false);
        for (String table : List.of("in", "out")) {
            FileUtils.copy(Path.fromLocalFile(new File(work, table)), new Path(to, table), false);
        }
    }

    private static java.nio.file.Path newFolder(String part) {
        var folder = new Generation(System.getProperty("deltaj.generation")).folder(part);
        assertThat(folder).as("a generation is never changed").doesNotExist();
        return folder.toAbsolutePath();
    }

    private static void change(CopyJob copy, Table in) {
        if (copy == CopyJob.APPEND) {
            in.append(rows(100, 130, "second"));
        } else {
            in.delete(row -> (int) row.getField(0) < 10);
            List<Action> update = new ArrayList<>(in.deletion(row -> (int) row.getField(0) < 20));
            update.addAll(in.write(rows(10, 20, "second")));
            in.commit("UPDATE", update);
        }
        in.append(rows(130, 430, "third"));
        in.append(rows(430, 580, "fourth"));
    }

    static List<Row> rows(int from, int to, String text) {
        return IntStream.range(from, to).mapToObj(id -> Row.of(id, text)).toList();
    }
}
