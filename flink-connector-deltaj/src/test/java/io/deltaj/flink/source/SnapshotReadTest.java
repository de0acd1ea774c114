package io.deltaj.flink.source;

import static io.deltaj.flink.source.Fixtures.append;
import static io.deltaj.flink.source.Fixtures.id;
import static io.deltaj.flink.source.Fixtures.rows;
import static io.deltaj.flink.source.Fixtures.source;
import static io.deltaj.flink.source.Fixtures.texts;
import static io.deltaj.flink.source.SimulatedJob.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.source.split.CoordinatorEvents.JobCheckpoints;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.expr.Expressions;
import io.deltaj.testing.Await;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.RawLog;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.DynamicFilteringInfo;
import org.apache.flink.api.connector.source.DynamicParallelismInference;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.streaming.api.lineage.SourceLineageVertex;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

class SnapshotReadTest {
    @TempDir Path folder;

    private Table people() {
        Table table =
                TestTables.create(
                        folder, "id BIGINT, home ROW<zip INT, street STRING>, city STRING", "city");
        append(
                table,
                List.of(
                        Row.of(1L, Row.of(10, "Elm"), "Oslo"),
                        Row.of(2L, Row.of(20, "Oak"), "Oslo")));
        append(table, List.of(Row.of(3L, null, "Rome")));
        return table;
    }

    @Test
    void columnsAreChosenByNameAndNestedRowsMayBeNarrowed() throws Exception {
        Table table = people();
        assertThat(read(source(table).columns("CITY", "id")))
                .containsExactly("Oslo, 1", "Oslo, 2", "Rome, 3");
        assertThat(read(source(table).rowType(TestTables.rowType("home ROW<street STRING>"))))
                .containsExactly("+I[Elm]", "+I[Oak]", "null");
    }

    @Test
    void wrongColumnsAreRefusedWithTheNearestName() {
        Table table = people();
        assertThatThrownBy(source(table).columns("cty")::build)
                .hasMessageContainingAll(table.path(), "`city`");
        assertThatThrownBy(source(table).columns("id", "ID")::build).hasMessageContaining("twice");
        assertThatThrownBy(source(table).metadataColumns("_row_id")::build)
                .hasMessageContaining("_row_index");
        assertThatThrownBy(source(table).filter("idd = 1")::build).hasMessageContaining("`id`");
        assertThatThrownBy(source(table).filter("id + 1")::build)
                .hasMessageContaining("not a condition");
    }

    @Test
    void aFilterDecidesOnEachRowEvenByColumnsThatAreNotEmitted() throws Exception {
        Table table = people();
        assertThat(read(source(table).columns("id").filter("home.zip > 10 OR city = 'Rome'")))
                .containsExactly("2", "3");
        assertThat(
                        read(
                                source(table)
                                        .rowType(TestTables.rowType("home ROW<street STRING>"))
                                        .filter("home.zip = 10")
                                        .filter("id < 3")))
                .containsExactly("+I[Elm]");
    }

    @Test
    void filesThatCannotMatchAreNotOpened() throws Exception {
        people();
        FaultyStorage store = new FaultyStorage();
        for (String condition : List.of("city = 'Rome'", "id > 2")) {
            DeltaSourceBuilder builder =
                    DeltaSource.builder(store.path(folder))
                            .columns("id")
                            .skipping(Expressions.parse(condition));
            assertThat(read(builder)).containsExactly("3");
            assertThat(read(builder.startAtEarliest())).containsExactly("3");
            assertThat(store.takeCalls()).noneMatch(call -> call.path().contains("Oslo"));
        }
    }

    @Test
    void rowsTellTheirFileAndPhysicalIndexAtAPinnedVersion() throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(10, 13));
        long pinned = table.delete(row -> id(row) == 11);
        table.delete(row -> id(row) == 12);
        String file = table.log().root().resolveUri(table.files().get(0).path()).toString();

        assertThat(
                        read(
                                source(table)
                                        .version(pinned)
                                        .metadataColumns(
                                                "_file_path", "_row_index", "_commit_version")))
                .containsExactly("10, " + file + ", 0, 2", "12, " + file + ", 2, 2");
        assertThat(source(table).version(pinned).build().countRowsFromLog()).hasValue(2);
        assertThat(source(table).startVersion(0).bounded().build().countRowsFromLog()).isEmpty();
    }

    @Test
    void aLimitEndsEvenAFollowingReadAndLeavesTheOtherFilesUnread() throws Exception {
        Table table = Fixtures.ids(folder);
        IntStream.range(0, 6).forEach(i -> append(table, rows(10L * i, 10L * i + 10)));

        assertThat(read(source(table).filter("id % 2 = 1").limit(7)))
                .containsExactly("1", "3", "5", "7", "9", "11", "13");
        assertThat(read(source(table).limit(0))).isEmpty();
        try (SimulatedJob job =
                SimulatedJob.start(source(table).limit(3).splitSize(new MemorySize(1 << 16)), 2)) {
            assertThat(job.run().rows()).hasSizeBetween(3, 6);
            assertThat(job.hasEnded()).isTrue();
            job.failReaders();
            assertThat(job.run().rows()).hasSizeBetween(3, 6);
        }
    }

    @Test
    void aSnapshotIsReadByModificationTimeAndThenPath() throws Exception {
        Table table = Fixtures.ids(folder);
        List<AddFile> files =
                List.of(dated(table, 3, "a", 9), dated(table, 2, "c", 5), dated(table, 1, "b", 5));
        table.commit("WRITE", files);
        assertThat(read(source(table))).containsExactly("1", "2", "3");
    }

    private AddFile dated(Table table, long id, String name, long time) throws Exception {
        AddFile file = table.write(rows(id, id + 1)).get(0);
        Files.move(folder.resolve(file.path()), folder.resolve(name));
        return AddFile.of(name, Map.of(), file.size(), time);
    }

    @Test
    void aFewSmallFilesStillReachAllReaders() throws Exception {
        Table table = Fixtures.ids(folder);
        IntStream.range(0, 5).forEach(i -> append(table, rows(i, i + 1)));
        try (SimulatedJob job = SimulatedJob.start(source(table).bounded(), 4)) {
            assertThat(job.run().rows()).containsExactlyInAnyOrderElementsOf(texts(0, 5));
            IntStream.range(0, 4).forEach(i -> assertThat(job.reader(i).emitted()).isPositive());
        }
    }

    @Test
    void manySmallFilesArePackedAndALargeOneIsCut() throws Exception {
        RawLog raw = new RawLog(folder).create();
        raw.commit(IntStream.range(0, 400).mapToObj(i -> RawLog.add("f" + i)));
        try (SimulatedJob job = SimulatedJob.start(DeltaSource.builder(folder.toString()), 2)) {
            job.plan();
            assertThat(job.reader(0).splits())
                    .singleElement()
                    .matches(split -> split.files() == 200);
        }
        raw.commit(AddFile.of("large", Map.of(), 300 << 20, 1));
        try (SimulatedJob job =
                SimulatedJob.start(DeltaSource.builder(folder.toString()).startVersion(2), 2)) {
            job.plan();
            assertThat(job.reader(0).splits().get(0).bytes()).isEqualTo(128 << 20);
            assertThat(job.reader(1).splits().get(0).slices().get(0).slice().start())
                    .isEqualTo(128 << 20);
        }
    }

    @Test
    void readersThatOrderedChangesLeaveUnusedEndAtOnceSoThatABatchJobGetsTheirSlots()
            throws Exception {
        DeltaSourceBuilder changes =
                source(people()).changes(ChangeMode.CHANGELOG).startAtEarliest().bounded();
        try (SimulatedJob job = SimulatedJob.start(changes, 2, JobCheckpoints.NONE)) {
            job.reader(1).step();
            assertThat(job.reader(1).hasEnded()).isTrue();
            assertThat(job.run().rows()).hasSize(3);
        }
    }

    @Test
    void parallelismFollowsTheSizeOfWhatIsRead() {
        RawLog raw = new RawLog(folder).create();
        IntStream.range(0, 5).forEach(i -> raw.commit(AddFile.of("f" + i, Map.of(), 15 << 20, 1)));
        String path = folder.toString();

        assertThat(infer(DeltaSource.builder(path), 100)).isEqualTo(5);
        assertThat(infer(DeltaSource.builder(path), 3)).isEqualTo(3);
        assertThat(infer(DeltaSource.builder(path).version(0), 100)).isEqualTo(1);
        assertThat(infer(DeltaSource.builder(path).startVersion(4).changes(ChangeMode.FEED), 100))
                .isEqualTo(2);
        assertThat(
                        infer(
                                DeltaSource.builder(path)
                                        .startVersion(1)
                                        .changes(ChangeMode.CHANGELOG),
                                100))
                .isEqualTo(1);
    }

    private record Inference(
            int getParallelismInferenceUpperBound,
            long getDataVolumePerTask,
            Optional<DynamicFilteringInfo> getDynamicFilteringInfo)
            implements DynamicParallelismInference.Context {}

    private static int infer(DeltaSourceBuilder builder, int most) {
        return builder.bounded()
                .build()
                .inferParallelism(new Inference(most, 16 << 20, Optional.empty()));
    }

    @Test
    void lineageNamesTheTable() {
        SourceLineageVertex lineage = source(people()).build().getLineageVertex();
        assertThat(lineage.boundedness()).isEqualTo(Boundedness.CONTINUOUS_UNBOUNDED);
        assertThat(lineage.datasets())
                .extracting(d -> d.namespace() + ":" + d.name())
                .containsExactly("file:" + folder);
    }

    @Test
    void aFileThatIsGoneFailsTheReadByName() throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(0, 1));
        String name = table.files().get(0).path();
        Files.delete(folder.resolve(name));
        assertThatThrownBy(() -> read(source(table))).hasMessageContainingAll(table.path(), name);
    }

    @Test
    void closingAReaderEndsItsThread() throws Exception {
        try (SimulatedJob job = SimulatedJob.start(source(people()), 1)) {
            job.run();
            assertThat(fetcherIsAlive()).isTrue();
        }
        Await.until("the fetcher has ended", () -> !fetcherIsAlive());
    }

    private static boolean fetcherIsAlive() {
        String name = "deltaj-fetcher for " + Thread.currentThread().getName();
        return Thread.getAllStackTraces().keySet().stream().anyMatch(t -> t.getName().equals(name));
    }
}
