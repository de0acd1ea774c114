package io.deltaj.flink.maintenance;

import static io.deltaj.testing.Folders.plant;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.maintenance.report.MaintenanceRun;
import io.deltaj.flink.maintenance.report.TableSize;
import io.deltaj.flink.maintenance.vacuum.VacuumResult;
import io.deltaj.flink.maintenance.vacuum.VacuumResult.Held;
import io.deltaj.flink.offset.ConsumerStore;
import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.offset.StoredOffset;
import io.deltaj.flink.source.DeltaOffset;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.Protocol;
import io.deltaj.testing.Corpus;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.Folders;
import io.deltaj.testing.Shared;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;

import org.apache.flink.api.common.JobID;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

class VacuumTest extends VacuumFixture {
    @Test
    void sizeEqualsTheDiskAndReclaimableEqualsWhatVacuumFrees() throws IOException {
        createHistory();
        plant(root.resolve("p=1/.early.crc"), OLD);
        plant(root.resolve("p=2/.live.crc"), OLD);
        plant(root.resolve("orphan"), OLD);
        plant(root.resolve("_SUCCESS"), OLD);
        TableSize before = table.size();
        assertThat(before.storageBytes()).isEqualTo(Folders.bytes(root));
        assertThat(before.logBytes()).isEqualTo(Folders.bytes(root.resolve("_delta_log")));
        assertThat(
                        List.of(
                                before.activeFiles(),
                                before.storageFiles(),
                                before.reclaimableFiles(),
                                before.logFiles()))
                .containsExactly(1L, 9L, 4L, 4L);

        VacuumResult listed = table.vacuum().dryRun(true).run();
        assertThat(listed.files())
                .containsExactly("_change_data/early", "orphan", "p=1/.early.crc", "p=1/early");
        assertThat(table.size())
                .usingRecursiveComparison()
                .ignoringFields("measuredAt")
                .isEqualTo(before);

        VacuumResult done = table.vacuum().run();
        assertThat(done.files()).isEqualTo(listed.files());
        assertThat(done.bytesDeleted())
                .isEqualTo(before.reclaimableBytes())
                .isEqualTo(before.storageBytes() - Folders.bytes(root));
        assertThat(root.resolve("p=1")).doesNotExist();
        assertThat(table.size().reclaimableBytes()).isZero();
    }

    @Test
    void estimateListsNoDataFolderAndKnowsWhatWasVacuumed() throws IOException {
        createHistory();
        FaultyStorage storage = new FaultyStorage();
        DeltaMaintenance watched = DeltaMaintenance.forTable(storage.path(root));
        for (long reclaimable : new long[] {2, 0}) {
            TableSize estimate = watched.estimateSize();
            assertThat(estimate.reclaimableFiles()).isEqualTo(reclaimable);
            assertThat(estimate)
                    .usingRecursiveComparison()
                    .ignoringFields("measuredAt", "estimated")
                    .isEqualTo(table.size());
            table.vacuum().run();
        }
        assertThat(storage.takeCalls()).allMatch(call -> call.path().contains("/_delta"));
    }

    @Test
    void recordsStartAndEndAsSparkDoes() throws IOException {
        createHistory();
        assertThat(table.lastMaintenance()).isEmpty();
        assertThat(vacuumAll().version()).hasValue(5);

        CommitInfo start = raw.open().getCommitInfoAt(4);
        assertThat(start.operation()).isEqualTo("VACUUM START");
        Map<String, String> parameters = new HashMap<>(start.operationParameters());
        assertThat(raw.open().getCommitInfoAt(5).operationParameters())
                .isEqualTo(Map.of("status", "COMPLETED", "runId", parameters.remove("runId")));
        assertThat(parameters)
                .isEqualTo(
                        Map.of(
                                "retentionCheckEnabled",
                                "false",
                                "defaultRetentionMillis",
                                "604800000",
                                "specifiedRetentionMillis",
                                "0"));
        MaintenanceRun run = table.lastMaintenance().get(0);
        assertThat(run.version()).isEqualTo(5);
        assertThat(run.metrics())
                .isEqualTo(
                        Map.of(
                                "numFilesToDelete",
                                "4",
                                "sizeOfDataToDelete",
                                "20",
                                "numDeletedFiles",
                                "4",
                                "numVacuumedDirectories",
                                "4"));
    }

    @Test
    void longerRetentionKeepsFilesWhoseTombstonesACheckpointDropped() throws IOException {
        createHistory();
        raw.checkpoint();
        assertThat(table.vacuum().retain(Duration.ofDays(11)).run().files()).isEmpty();
    }

    @Test
    void shorterRetentionNeedsForceAndUnknownWriterFeaturesAreRefused() throws IOException {
        createHistory();
        assertThatIllegalArgumentException()
                .isThrownBy(table.vacuum().retain(Duration.ofHours(167))::run)
                .withMessageContainingAll(root.toString(), "168", "force");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> table.vacuum().retain(Duration.ofMillis(-1)));

        raw.commit(new Protocol(1, 7, Set.of(), Set.of("mystery")));
        assertThatThrownBy(this::vacuumAll).hasMessageContaining("mystery");
        assertThat(table.size().reclaimableBytes()).isZero();
        assertThat(Folders.sizes(root)).hasSize(5);
    }

    @Test
    void keepsWhatConsumersHaveNotReadAndSaysWhoHoldsIt() throws IOException {
        createHistory();
        DeltaLog log = raw.open();
        String id = log.update().getMetadata().id();
        ConsumerStore consumers = new ConsumerStore(log.storage(), log.root());
        consumers.write("in-snapshot", new StoredOffset(id, ReadCursor.snapshot(1)));
        consumers.write("at-commit", StoredOffset.fromJson(DeltaOffset.atCommit(id, 3).toJson()));
        consumers.write("of-another-table", new StoredOffset("other", ReadCursor.snapshot(0)));

        VacuumResult held = vacuumAll();
        assertThat(held.files()).isEmpty();
        assertThat(held.held())
                .containsExactly(new Held("at-commit", 2, 10), new Held("in-snapshot", 4, 20));
        assertThat(table.size().reclaimableBytes()).isZero();

        assertThat(table.dropConsumer("in-snapshot")).isTrue();
        assertThat(vacuumAll().files()).containsExactly("_change_data/early", "p=1/early");
    }

    @Test
    void jobShowsItsProgressAndAnswersWithTheResultOrTheCause() throws Exception {
        createHistory();
        FaultyStorage storage = new FaultyStorage().before(FaultyStorage.failOnce(Op.LIST, "p=1"));
        DeltaMaintenance watched = DeltaMaintenance.forTable(storage.path(root));
        assertThatThrownBy(() -> watched.vacuum().run(TestCluster.environment()))
                .hasMessageContainingAll("Cannot list", "p=1");

        List<Object> seen = new CopyOnWriteArrayList<>();
        storage.before(
                FaultyStorage.once(
                        Op.PUT_IF_ABSENT, "5.json", call -> seen.addAll(runningVacuumsGauges())));
        VacuumResult result = watched.vacuum().run(TestCluster.environment());

        assertThat(seen).containsExactly(5L, 2L, 2L, 10L);
        assertThat(result)
                .isEqualTo(
                        new VacuumResult(
                                OptionalLong.of(5),
                                2,
                                10,
                                List.of("_change_data/early", "p=1/early"),
                                List.of(),
                                Duration.ofDays(7),
                                false));
    }

    private static List<Object> runningVacuumsGauges() {
        JobID job =
                TestCluster.get().listJobs().join().stream()
                        .filter(
                                listed ->
                                        !listed.getJobState().isTerminalState()
                                                && listed.getJobName().startsWith("Vacuum"))
                        .findFirst()
                        .orElseThrow()
                        .getJobId();
        return Stream.of("filesListed", "filesToDelete", "filesDeleted", "bytesDeleted")
                .<Object>map(
                        name ->
                                ((Gauge<?>)
                                                TestCluster.metrics()
                                                        .findMetric(job, "deltaj." + name)
                                                        .orElseThrow())
                                        .getValue())
                .toList();
    }

    @Test
    void keepsTheVectorsOfRetainedVersionsAndDeletesReplacedOnes() {
        TestTables.Table rows = TestTables.create(root, "id INT", TestTables.DELETION_VECTORS);
        rows.append(Row.of(1), Row.of(2), Row.of(3));
        long first = rows.delete(row -> row.getField(0).equals(1));
        rows.delete(row -> row.getField(0).equals(2));
        rows.log().awaitMaintenance();

        assertThat(table.vacuum().retain(Duration.ofHours(1)).force(true).run().files()).isEmpty();
        assertThat(rows.rows(first)).hasSize(2);
        assertThat(vacuumAll().files()).singleElement().asString().contains("deletion_vector");
        assertThat(rows.rows()).containsExactly(Row.of(3));
    }

    @ParameterizedTest
    @ValueSource(strings = {"dv-cdf", "partition-strings", "column-mapping", "modern"})
    void sparksTablesReadTheSameAfterwards(String name) throws IOException {
        Shared.copy(Corpus.table("spark/" + name), root);
        for (String file : Folders.sizes(root).keySet()) {
            Folders.age(root.resolve(file), OLD);
        }
        List<String> before = TestTables.open(root).lines();
        vacuumAll();

        assertThat(TestTables.open(root).lines()).isNotEmpty().isEqualTo(before);
        assertThat(Folders.sizes(root).keySet().stream().filter(path -> path.endsWith(".parquet")))
                .hasSize((int) table.size().activeFiles());
    }
}
