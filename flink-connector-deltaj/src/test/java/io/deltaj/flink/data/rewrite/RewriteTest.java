package io.deltaj.flink.data.rewrite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.rewrite.RewriteCommitter.Outcome;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.maintenance.DeltaMaintenance;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.stats.FileStats;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.KernelTables;
import io.deltaj.testing.RowText;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

class RewriteTest {
    private static final Map<String, String> TRACKED =
            Map.of(
                    "delta.enableDeletionVectors", "true",
                    "delta.enableRowTracking", "true",
                    "delta.columnMapping.mode", "name");

    @TempDir Path dir;
    @TempDir Path temporary;
    private final FaultyStorage storage = new FaultyStorage();

    /** The table as the rewrite sees it, and as other writers do. */
    private Table ours;

    private Table table;
    private Snapshot base;

    @AfterEach
    void awaitLogs() {
        ours.log().awaitMaintenance();
        table.log().awaitMaintenance();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rowsKeepTheirIdsAndVersionsThroughTwoRewritesAndLoseTheirVectors(boolean sort)
            throws IOException {
        create(TRACKED, 3, 1500);
        delete(id -> id % 7 == 0);
        List<String> before = trackedRows();

        for (int round = 0; round < 2; round++) {
            long version = commit(rewrite(sort)).version().orElseThrow();

            assertThat(trackedRows()).isEqualTo(before);
            assertThat(table.files()).allMatch(file -> file.deletionVector() == null);
            List<Action> actions = table.log().readCommit(version).orElseThrow().getActions();
            assertThat(actions)
                    .noneMatch(action -> action instanceof FileAction file && file.dataChange());
        }
        assertThat(KernelTables.lines(dir)).isEqualTo(table.lines());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rowsDeletedDuringTheRewriteOrItsCommitStayDeleted(boolean sort) throws IOException {
        create(TRACKED, 3, 3000);
        delete(id -> id % 5 == 0);
        RewrittenBin bin = rewrite(sort);
        delete(id -> id % 7 == 0 || id == 8999);
        List<String> expected =
                trackedRows().stream().filter(row -> !row.startsWith("[1,")).toList();
        storage.before(
                FaultyStorage.once(Op.PUT_IF_ABSENT, ".json", call -> delete(id -> id == 1)));

        Outcome outcome = commit(bin);

        assertThat(outcome.removed()).hasSize(3);
        assertThat(outcome.added())
                .hasSizeGreaterThan(sort ? 1 : 0)
                .allMatch(f -> f.stats().contains("\"tightBounds\":false"));
        assertThat(trackedRows()).isEqualTo(expected);
        assertThat(KernelTables.lines(dir)).isEqualTo(table.lines());
        assertThat(temporary).isEmptyDirectory();
        assertThat(bin.orderFile() != null && dir.resolve(bin.orderFile()).toFile().exists())
                .isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anInputThatAnotherWriterReplacedDoesNotComeBack(boolean sort) throws IOException {
        create(TestTables.DELETION_VECTORS, 3, 10);
        RewrittenBin bin = rewrite(sort);
        AddFile copy = table.write(List.of(row(-1))).get(0);
        table.commit("UPDATE", List.of(bin.bin().files().get(1).remove(1, true), copy));
        List<String> expected = table.lines();

        assertThat(commit(bin).removed()).hasSize(2);
        assertThat(table.lines()).hasSize(21).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRewriteThatLostAnInputChangesNoRowAndEveryVersionCanBeRestored(boolean sort)
            throws IOException {
        create(TRACKED, 3, 10);
        List<List<String>> versions = new ArrayList<>(List.of(trackedRows()));
        RewrittenBin bin = rewrite(sort);
        table.commit("DELETE", List.of(bin.bin().files().get(1).remove(1, true)));
        versions.add(trackedRows());

        long version = commit(bin).version().orElseThrow();
        versions.add(trackedRows());

        assertThat(versions.get(2)).hasSize(20).isEqualTo(versions.get(1));
        // Streaming readers pass over such a commit.
        assertThat(table.log().readCommit(version).orElseThrow().getActions())
                .noneMatch(action -> action instanceof FileAction file && file.dataChange());
        for (int i : new int[] {0, 2, 1}) {
            restore(version - 2 + i);
            assertThat(trackedRows()).isEqualTo(versions.get(i));
        }
    }

    @Test
    void aLostInputThatIsRestoredDuringTheCommitIsThereOnce() throws IOException {
        create(TRACKED, 3, 10);
        List<String> expected = trackedRows();
        RewrittenBin bin = rewrite(false);
        table.commit("DELETE", List.of(bin.bin().files().get(1).remove(1, true)));
        storage.before(FaultyStorage.once(Op.PUT_IF_ABSENT, ".json", call -> restore(3)));

        assertThat(commit(bin).version()).hasValue(6);

        assertThat(trackedRows()).isEqualTo(expected);
    }

    @Test
    void aBinIsDroppedWhenRestoreBringsAColumnBack() throws IOException {
        create(TRACKED, 2, 10);
        List<String> expected = table.lines();
        table.alter(
                metadata ->
                        metadata.withSchema(
                                new StructType(metadata.schema().fields().subList(0, 2))));
        RewrittenBin bin = rewrite(false);
        restore(2);

        assertDropped(bin);
        assertThat(table.lines()).isEqualTo(expected);
    }

    @Test
    void aNewFileThatWasVacuumedDuringALongRewriteIsNotCommitted() throws IOException {
        create(Map.of(), 2, 10);
        RewrittenBin bin =
                rewrite(false)
                        .mapOutputs(
                                file ->
                                        AddFile.of(file.path(), Map.of(), file.size(), 1)
                                                .withDataChange(false));
        Files.delete(dir.resolve(bin.outputs().get(0).add().path()));

        assertThatThrownBy(() -> commit(bin)).hasMessageContaining("was vacuumed");
        assertThat(table.rows()).hasSize(20);
    }

    @Test
    void withoutDeletionVectorsABinThatLostAnInputIsDropped() throws IOException {
        create(Map.of(), 3, 10);
        RewrittenBin bin = rewrite(false);
        table.commit("DELETE", List.of(bin.bin().files().get(0).remove(1, true)));

        assertDropped(bin);
    }

    @Test
    void aBinIsDroppedWhenRestoreBringsRowsBack() throws IOException {
        create(TestTables.DELETION_VECTORS, 1, 10);
        AddFile whole = table.files().get(0);
        delete(id -> id == 3);
        RewrittenBin bin = rewrite(false);
        table.commit("RESTORE", List.of(whole, table.files().get(0).remove(1, true)));

        assertDropped(bin);
        assertThat(table.rows()).hasSize(10);
    }

    @Test
    void ofTwoRewritesOfTheSameFilesOneCommits() throws IOException {
        create(TestTables.DELETION_VECTORS, 3, 10);
        RewrittenBin loser = rewrite(false);
        commit(rewrite(true));

        assertDropped(loser);
        assertThat(table.rows()).hasSize(30);
    }

    @Test
    void aNewColumnOrAppendDoesNotStopTheCommitButNewRowTrackingDoes() throws IOException {
        create(Map.of(), 2, 10);
        RewrittenBin bin = rewrite(false);
        table.append(row(-1));
        table.alter(
                metadata -> metadata.withSchema(metadata.schema().add("x", PrimitiveType.LONG)));
        assertThat(commit(bin).version()).isPresent();
        assertThat(table.rows()).hasSize(21);

        bin = rewrite(false);
        table.alter(metadata -> metadata.withProperty("delta.enableRowTracking", "true"));
        assertDropped(bin);
    }

    @Test
    void filesStayWhenTheCommitMayHaveHappened() throws IOException {
        create(Map.of(), 2, 10);
        RewrittenBin bin = rewrite(false);
        storage.after(FaultyStorage.failOnce(Op.PUT_IF_ABSENT, ".json"));

        assertThat(commit(bin).version()).isPresent();
        assertThat(table.files()).hasSize(1);
        assertThat(table.rows()).hasSize(20);
    }

    @Test
    void aFileWithFewerRowsThanTheLogSaysIsNotRewritten() {
        create(Map.of(), 0, 0);
        AddFile file = table.write(List.of(row(1))).get(0);
        table.commit("WRITE", List.of(file.withStats(FileStats.withWideBounds(null, 2))));

        assertThatThrownBy(() -> rewrite(false))
                .hasMessageContainingAll(file.path(), "its log says 2");
        assertThat(dir.toFile().list()).containsExactlyInAnyOrder("_delta_log", file.path());
    }

    private void create(Map<String, String> properties, int files, int rows) {
        table =
                TestTables.create(
                        dir, "id INT, s ROW<word STRING>, tags ARRAY<BIGINT>", properties);
        ours = TestTables.open(storage.path(dir));
        for (int file = 0; file < files; file++) {
            table.append(
                    IntStream.range(file * rows, (file + 1) * rows)
                            .mapToObj(RewriteTest::row)
                            .toList());
        }
    }

    private static Row row(int id) {
        long noise = new Random(id).nextLong();
        return Row.of(
                id,
                id % 11 == 0 ? null : Row.of(Long.toHexString(noise)),
                new Long[] {noise, null});
    }

    private void restore(long version) {
        DeltaMaintenance.forTable(dir.toString()).restoreToVersion(version);
    }

    private void delete(IntPredicate ids) {
        table.delete(row -> ids.test(row.getFieldAs(0)));
    }

    /** Sorts with so little memory that it spills. */
    private RewrittenBin rewrite(boolean sort) throws IOException {
        base = ours.snapshot();
        Bin bin = Bin.pack(base.getAllFiles(), Long.MAX_VALUE).get(0);
        FileSettings settings =
                FileSettings.of(TableOptions.of(Map.of("path", ours.log().getPath())), base)
                        .withTargetFileSize(100_000);
        BinRewriter rewriter =
                new BinRewriter(
                        ours.log().storage(),
                        settings,
                        new WriterResources(200_000, temporary),
                        rows -> {});
        return sort
                ? rewriter.zOrder(bin, List.of(List.of("s", "word"), List.of("id")))
                : rewriter.concatenate(bin);
    }

    private Outcome commit(RewrittenBin bin) throws IOException {
        return RewriteCommitter.commit(ours.log(), base, List.of(bin), Operation.of("OPTIMIZE"));
    }

    private void assertDropped(RewrittenBin bin) throws IOException {
        long version = table.snapshot().getVersion();

        assertThat(commit(bin).version()).isEmpty();
        assertThat(table.snapshot().getVersion()).isEqualTo(version);
        assertThat(dir.resolve(bin.outputs().get(0).add().path())).doesNotExist();
    }

    private List<String> trackedRows() {
        List<MetadataColumn> tracking =
                List.of(MetadataColumn.ROW_ID, MetadataColumn.ROW_COMMIT_VERSION);
        return table.rows(table.readPlan().withMetadataColumns(tracking)).stream()
                .map(RowText::of)
                .sorted()
                .toList();
    }
}
