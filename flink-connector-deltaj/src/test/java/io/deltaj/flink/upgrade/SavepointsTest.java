package io.deltaj.flink.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.Rejections;
import io.deltaj.flink.sink.committable.CommitWatermark;
import io.deltaj.log.action.Action;
import io.deltaj.log.history.History;
import io.deltaj.testing.Await;
import io.deltaj.testing.KeyedFeed;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Restores every generation of checked-in savepoints, at another path and parallelism. */
class SavepointsTest {
    @AfterEach
    void stop() throws Exception {
        TestCluster.cancelJobs();
    }

    static Stream<Arguments> savepoints() {
        return Generation.all()
                .flatMap(
                        generation ->
                                Stream.of(
                                        Arguments.of(generation, CopyJob.APPEND, 3),
                                        Arguments.of(generation, CopyJob.UPSERT, 1),
                                        Arguments.of(generation, CopyJob.UPSERT, 2),
                                        Arguments.of(generation, CopyJob.UPSERT, 5)));
    }

    @ParameterizedTest
    @MethodSource("savepoints")
    void noRowIsLostOrRepeated(
            Generation generation, CopyJob copy, int parallelism, @TempDir Path work)
            throws Exception {
        generation.copy(copy.folderName(), work);
        Table in = TestTables.open(work.resolve("in"));
        Table out = TestTables.open(work.resolve("out"));
        int committed = out.rows().size();
        in.append(NewGenerationTest.rows(1000, 1010, "after the upgrade"));
        long changes = CopyJob.CHANGES + 10 + (copy == CopyJob.UPSERT ? changeOldRows(in) : 0);
        long feedSince = out.alter(now -> now.withProperty(People.CHANGE_FEED, "true"));

        runUntil(changes, copy.start(work, restoring(work, parallelism)), work);

        assertThat(CopyJob.RESTORED.get())
                .as("rows read before the savepoint: some pending, and some still to read")
                .isStrictlyBetween((long) committed, CopyJob.CHANGES);
        assertThat(CopyJob.PASSED).hasValue(changes);
        assertThat(out.lines()).isEqualTo(in.lines());
        KeyedFeed.assertExact(out, feedSince);
        try (var commits = History.upTo(out.snapshot().state())) {
            assertThat(CommitWatermark.in(commits.next().info()))
                    .isEqualTo(
                            Integer.parseInt(generation.number()) < 5
                                    ? null
                                    : new CommitWatermark(
                                            CopyJob.WATERMARK, CommitWatermark.Scale.INSTANT));
        }
    }

    static Stream<Arguments> savepointsUnderRules() {
        return Generation.all()
                .filter(generation -> Files.exists(generation.folder(RulesJob.FOLDER)))
                .flatMap(
                        generation ->
                                Stream.of(
                                        Arguments.of(generation, false),
                                        Arguments.of(generation, true)));
    }

    /**
     * If the table has changed, the committer needs the pending events and not just their result.
     */
    @ParameterizedTest
    @MethodSource("savepointsUnderRules")
    void mergesDeletesAndRejectsAreKept(Generation generation, boolean changed, @TempDir Path work)
            throws Exception {
        generation.copy(RulesJob.FOLDER, work);
        Table out = TestTables.open(work.resolve("out"));
        assertThat(out.ids()).containsExactly(1, 2);
        assertThat(Rejections.values(work.resolve("out"), "id")).containsExactly(4);
        if (changed) {
            out.append(Row.of(5, 7, null, "b5"));
        }
        TestTables.open(work.resolve("in"))
                .append(
                        RulesJob.put(2, 8, "older than a pending delete", null),
                        RulesJob.put(3, 4, "older than a committed delete", null),
                        RulesJob.put(7, -1, "bad", null));

        runUntil(11, RulesJob.start(work, restoring(work, changed ? 1 : 3)), work);

        assertThat(CopyJob.RESTORED).hasValue(8);
        assertThat(out.rows())
                .containsExactlyInAnyOrder(
                        Row.of(1, 2, "a1", "b1"),
                        changed ? Row.of(5, 7, "a5", "b5") : Row.of(5, 1, "a5", null));
        assertThat(Rejections.values(work.resolve("out"), "id")).containsExactly(4, 6, 7);
        KeyedFeed.assertExact(out, 1);
    }

    static Stream<Generation> savepointsOfManyTables() {
        return Generation.all()
                .filter(generation -> Files.exists(generation.folder(MirrorJob.FOLDER)));
    }

    @ParameterizedTest
    @MethodSource("savepointsOfManyTables")
    void pendingRowsAndAlterationsOfManyTablesAreKept(Generation generation, @TempDir Path work)
            throws Exception {
        generation.copy(MirrorJob.FOLDER, work);
        Path shop = work.resolve("out/shop.db");
        Table items = TestTables.open(shop.resolve("items"));
        assertThat(items.rowType().getFieldNames()).containsExactly("id", "name", "old");
        TestTables.open(work.resolve("in"))
                .append(MirrorJob.commands("renamed 4", "log 1", "log 3", "keyed 1"));

        runUntil(21, MirrorJob.start(work, restoring(work, 3)), work);

        assertThat(CopyJob.RESTORED).hasValue(17);
        assertThat(items.rowType().getFieldNames()).containsExactly("id", "title", "added");
        assertThat(items.rows())
                .containsExactlyInAnyOrder(
                        Row.of(1, "first", 9),
                        Row.of(2, "second", 2),
                        Row.of(3, "first", 7),
                        Row.of(4, "second", 4));
        assertThat(TestTables.open(shop.resolve("log")).ids()).containsExactly(2, 3);
        assertThat(TestTables.open(shop.resolve("again")).ids()).containsExactly(2);
        assertThat(TestTables.open(shop.resolve("late")).ids()).containsExactly(1, 2);
        assertThat(shop.resolve("temp")).doesNotExist();
    }

    private static Map<String, String> restoring(Path work, int parallelism) {
        return Map.of(
                "parallelism.default", Integer.toString(parallelism),
                "execution.checkpointing.interval", "1h",
                "execution.state-recovery.path", work.resolve("savepoint").toUri().toString());
    }

    /** Stops the job with a savepoint, which commits, once this many rows have passed. */
    private static void runUntil(long rows, JobClient job, Path work) throws Exception {
        Await.until(
                "all rows have passed",
                () ->
                        CopyJob.PASSED.get() >= rows
                                || job.getJobStatus().get().isGloballyTerminalState());
        if (job.getJobStatus().get().isGloballyTerminalState()) {
            job.getJobExecutionResult().get();
        }
        Await.untilAsserted(() -> assertAllTasksRun(job));
        job.stopWithSavepoint(false, work.toUri().toString(), SavepointFormatType.CANONICAL).get();
    }

    /** Returns how many rows the source emits for the changes. */
    private static int changeOldRows(Table in) {
        // The savepoint has the rows below 20 pending, and the table has committed the others.
        in.delete(row -> (int) row.getField(0) < 15);
        List<Action> update = new ArrayList<>(in.deletion(row -> (int) row.getField(0) < 40));
        update.addAll(in.write(NewGenerationTest.rows(15, 40, "updated after the upgrade")));
        in.commit("UPDATE", update);
        return 5 + 2 * 25;
    }

    @Test
    void noFileNamesAPlaceOnTheMachineThatWroteIt() throws IOException {
        assertThat(Generation.files(Generation.ROOT))
                .isNotEmpty()
                .allSatisfy(
                        file ->
                                assertThat(Files.readString(file, ISO_8859_1))
                                        .doesNotContain("file:", "/tmp", "junit", "savepoint-"));
    }

    private static void assertAllTasksRun(JobClient job) throws Exception {
        assertThat(
                        TestCluster.get()
                                .getExecutionGraph(job.getJobID())
                                .get()
                                .getAllExecutionVertices())
                .allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING);
    }
}
