package io.deltaj.flink.data.rewrite;

import static io.deltaj.testing.OldSpelling.endangered;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.maintenance.DeltaMaintenance;
import io.deltaj.flink.maintenance.optimize.Optimize;
import io.deltaj.flink.maintenance.optimize.OptimizeResult;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.Folders;
import io.deltaj.testing.KernelTables;
import io.deltaj.testing.OldSpelling;
import io.deltaj.testing.RowText;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

class PathRepairTest {
    @TempDir Path dir;
    private final FaultyStorage storage = new FaultyStorage();
    private Table table;

    @BeforeEach
    void createTable() throws IOException {
        Map<String, String> properties =
                Map.of(
                        "delta.enableDeletionVectors", "true",
                        "delta.enableRowTracking", "true",
                        "delta.enableChangeDataFeed", "true");
        table = TestTables.create(dir, "id INT, city STRING", properties, "city");
        table.append(Row.of(1, "Zürich"), Row.of(2, "Zürich"), Row.of(3, "Oslo"));
        table.append(Row.of(4, "Zürich"), Row.of(5, "Zürich"), Row.of(6, "Zürich"));
        table.delete(row -> row.getField(0).equals(2));
        table = OldSpelling.respell(table);
    }

    @AfterEach
    void awaitLog() {
        table.log().awaitMaintenance();
    }

    @Test
    void aCopyDiffersOnlyInItsNameAndBringsNoRowToAStream() throws IOException {
        List<AddFile> before = table.files();
        List<String> oldPaths = endangered(dir).stream().map(AddFile::path).toList();
        List<String> rows = trackedRows();

        PathRepair.Result result = repair();

        assertThat(result.files()).isEqualTo(2);
        assertThat(endangered(dir)).isEmpty();
        assertThat(table.files())
                .usingRecursiveFieldByFieldElementComparatorIgnoringFields("path", "dataChange")
                .containsExactlyInAnyOrderElementsOf(before);
        assertThat(trackedRows()).isEqualTo(rows);
        assertThat(KernelTables.lines(dir)).isEqualTo(table.lines());
        var commit = table.log().readCommit(result.version().orElseThrow()).orElseThrow();
        assertThat(commit.getActions())
                .noneMatch(action -> action instanceof FileAction file && file.dataChange())
                .filteredOn(RemoveFile.class::isInstance)
                .map(action -> ((RemoveFile) action).path())
                .containsExactlyInAnyOrderElementsOf(oldPaths);
        assertThat(repair()).isEqualTo(PathRepair.Result.NONE);
    }

    @Test
    void whatOthersDeleteDuringTheCopyingOrTheCommitStaysDeleted() throws IOException {
        AddFile first =
                endangered(dir).stream().filter(f -> f.deletionVector() != null).findAny().get();
        storage.before(
                FaultyStorage.once(
                        Op.FINISH, "part-", call -> table.delete(r -> r.getField(0).equals(4))));
        storage.before(
                FaultyStorage.once(
                        Op.PUT_IF_ABSENT,
                        ".json",
                        call -> table.commit("DELETE", List.of(first.remove(1, true)))));

        assertThat(repair().files()).isOne();

        assertThat(table.rows()).map(row -> row.getField(0)).containsExactlyInAnyOrder(3, 5, 6);
        assertThat(endangered(dir)).isEmpty();
        assertThat(Folders.sizes(dir.resolve("city=Zürich"))).hasSize(2 + 1);
    }

    @Test
    void copiesStayWhenTheCommitMayHaveHappened() {
        storage.after(
                FaultyStorage.once(
                        Op.PUT_IF_ABSENT,
                        ".json",
                        call -> {
                            throw new OutOfMemoryError("Injected");
                        }));

        assertThatThrownBy(this::repair).isInstanceOf(OutOfMemoryError.class);

        assertThat(endangered(dir)).isEmpty();
        assertThat(table.rows()).hasSize(5);
    }

    @Test
    void aFileThatIsAlreadyLostIsNamedAndTheOthersAreSaved() throws IOException {
        AddFile lost = endangered(dir).get(0);
        Files.delete(dir.resolve(lost.key().path()));

        assertThatThrownBy(this::repair).hasMessageContainingAll(lost.key().path(), "backup");

        assertThat(endangered(dir)).containsExactly(lost);
    }

    @Test
    void aTruncatedFileDoesNotHoldUpTheOthers() throws IOException {
        AddFile damaged = endangered(dir).get(0);
        Files.write(dir.resolve(damaged.key().path()), new byte[3]);

        assertThatThrownBy(this::repair).hasMessageContainingAll(damaged.key().path(), "3 bytes");

        assertThat(endangered(dir)).containsExactly(damaged);
        assertThat(Folders.sizes(dir.resolve("city=Zürich"))).hasSize(2 + 1);
    }

    @Test
    void aFileThatTheStoreRefusesDoesNotHoldUpTheOthers() throws IOException {
        AddFile archived = endangered(dir).get(1);
        storage.before(FaultyStorage.failOnce(Op.READ, archived.key().path()));

        assertThatThrownBy(this::repair).hasMessageContaining(archived.key().path());

        assertThat(endangered(dir)).containsExactly(archived);
        assertThat(repair().files()).isOne();
    }

    @Test
    void jobsThatEndAfterOneFileEachFinishTheRepairTogether() {
        List<String> rows = trackedRows();
        AtomicBoolean ending = new AtomicBoolean();
        storage.after(call -> ending.compareAndSet(false, call.is(Op.FINISH, "part-")));
        BinRewriter.Progress shortJob =
                written -> {
                    if (ending.getAndSet(false)) {
                        throw new InterruptedIOException("The sink is closing.");
                    }
                };

        assertThatThrownBy(() -> repair(shortJob)).isInstanceOf(InterruptedIOException.class);
        assertThat(endangered(dir)).hasSize(1);
        assertThatCode(() -> repair(shortJob)).doesNotThrowAnyException();

        assertThat(endangered(dir)).isEmpty();
        assertThat(trackedRows()).isEqualTo(rows);
    }

    @Test
    void ofTwoJobsThatCopyTheSameFilesOneCommitsAndTheOtherCleansUp() throws IOException {
        List<String> rows = trackedRows();
        storage.before(
                FaultyStorage.once(
                        Op.PUT_IF_ABSENT, ".json", call -> PathRepair.run(table.log(), n -> {})));

        assertThat(repair()).isEqualTo(PathRepair.Result.NONE);

        assertThat(endangered(dir)).isEmpty();
        assertThat(trackedRows()).isEqualTo(rows);
        assertThat(Folders.sizes(dir.resolve("city=Zürich"))).hasSize(2 + 2);
    }

    @Test
    void optimizeRepairsEveryPartitionButNotInADryRun() throws Exception {
        Optimize optimize =
                DeltaMaintenance.forTable(dir.toString())
                        .optimize()
                        .partitionFilter("city = 'Oslo'");

        assertThat(optimize.dryRun(true).run(TestCluster.environment()).filesRepaired())
                .isEqualTo(2);
        assertThat(endangered(dir)).hasSize(2);
        OptimizeResult result = optimize.dryRun(false).run(TestCluster.environment());

        assertThat(result.filesRepaired()).isEqualTo(2);
        assertThat(result.version()).hasValue(4);
        assertThat(endangered(dir)).isEmpty();
    }

    @Test
    void restoringAVersionFromBeforeTheRepairRepairsAgain() throws IOException {
        List<String> rows = trackedRows();
        repair();

        DeltaMaintenance.forTable(dir.toString()).restoreToVersion(3);

        assertThat(endangered(dir)).isEmpty();
        assertThat(trackedRows()).isEqualTo(rows);
    }

    private PathRepair.Result repair() throws IOException {
        return repair(rows -> {});
    }

    private PathRepair.Result repair(BinRewriter.Progress progress) throws IOException {
        DeltaLog log = DeltaLog.forTable(storage.path(dir));
        try {
            return PathRepair.run(log, progress);
        } finally {
            log.awaitMaintenance();
        }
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
