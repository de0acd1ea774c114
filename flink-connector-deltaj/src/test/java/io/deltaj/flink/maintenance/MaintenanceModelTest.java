package io.deltaj.flink.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.Folders;
import io.deltaj.testing.TestCluster;
import io.deltaj.testing.TestTables;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.ThrowingRunnable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * Writes, upserts, optimize, restore and vacuum in random order. A crash is a storage that stops
 * answering at a random call, before or after that call takes effect.
 */
class MaintenanceModelTest {
    private static final String CRASH = "Injected crash";
    private static final Set<String> SAME_ROWS = Set.of("OPTIMIZE", "VACUUM START", "VACUUM END");

    @TempDir Path root;
    private final FaultyStorage storage = new FaultyStorage();

    /** The value of each key, by version. */
    private final List<Map<Integer, Integer>> history = new ArrayList<>(List.of(Map.of()));

    private Random random;
    private TestTables.Table table;
    private long firstRetained;
    private int nextNumber = 100;
    private int crashes;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("deltaj.seeds", 3));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyRetainedVersionStillReadsTheSame(int seed) throws Exception {
        random = new Random(seed);
        table =
                TestTables.create(
                        root, "k INT NOT NULL, p INT, v INT", TestTables.DELETION_VECTORS, "p");
        for (int step = 0; step < 50; step++) {
            switch (random.nextInt(10)) {
                case 0, 1 -> append();
                case 2, 3, 4 -> upsert();
                case 5 ->
                        run(latest(), 30, () -> maintenance().optimize().run(TestCluster.batch()));
                case 6, 7 -> restore();
                default -> vacuum();
            }
            for (long version = firstRetained; version < history.size(); version++) {
                assertThat(table.rows(version))
                        .as("step %d, version %d", step, version)
                        .containsExactlyInAnyOrderElementsOf(rows(history.get((int) version)));
            }
        }
        assertThat(crashes).isPositive();

        vacuumAll();
        assertThat(DeltaMaintenance.forTable(root.toString()).size().storageBytes())
                .isEqualTo(Folders.bytes(root));
        assertThat(table.rows()).containsExactlyInAnyOrderElementsOf(rows(latest()));
    }

    private void append() throws Exception {
        Map<Integer, Integer> added = Map.of(nextNumber++, 1, nextNumber++, 2, nextNumber++, 4);
        Map<Integer, Integer> expected = new HashMap<>(latest());
        expected.putAll(added);
        run(
                expected,
                15,
                () -> {
                    TestTables.Table faulty = TestTables.open(storage.path(root));
                    faulty.append(rows(added));
                    faulty.log().awaitMaintenance();
                });
    }

    private void upsert() throws Exception {
        Map<Integer, Integer> expected = new HashMap<>(latest());
        List<GenericRowData> changes = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            int key = random.nextInt(10);
            int value = nextNumber++;
            boolean delete = i < 4 && random.nextInt(3) == 0;
            expected.compute(key, (k, old) -> delete ? null : value);
            changes.add(
                    GenericRowData.ofKind(
                            delete ? RowKind.DELETE : RowKind.INSERT, key, value % 2, value));
        }
        run(
                expected,
                60,
                () -> {
                    DeltaSink sink =
                            DeltaSink.builder(storage.path(root), table.rowType())
                                    .primaryKey("k")
                                    .option("sink.auto-compact", "false")
                                    .build();
                    try (SinkHarness job = SinkHarness.batch(sink)) {
                        job.start(1).write(changes.toArray(GenericRowData[]::new)).endInput();
                    }
                });
    }

    private void restore() throws Exception {
        int version = Math.max(0, history.size() - 1 - random.nextInt(8));
        List<String> vacuums = vacuumCommits();
        boolean lastCrashed =
                !vacuums.isEmpty() && vacuums.get(vacuums.size() - 1).endsWith("START");
        boolean anyCrashed = 2 * Collections.frequency(vacuums, "VACUUM END") < vacuums.size();
        try {
            run(history.get(version), 30, () -> maintenance().restoreToVersion(version));
        } catch (RuntimeException refusal) {
            if (lastCrashed || (anyCrashed && refusal.toString().contains("has not ended"))) {
                assertThat(refusal).hasMessageContaining("has not ended");
            } else {
                assertThat(refusal).hasMessageContaining("were vacuumed");
                assertThat((long) version).as("%s", refusal).isLessThan(firstRetained);
            }
        }
    }

    private List<String> vacuumCommits() {
        return table.log().getChanges(0, true).toList().stream()
                .map(commit -> commit.getCommitInfo().orElseThrow().operation())
                .filter(operation -> operation.startsWith("VACUUM"))
                .toList();
    }

    private void vacuum() throws Exception {
        DeltaLog log = table.log();
        Snapshot oldest =
                log.getSnapshotForVersionAsOf(Math.max(0, history.size() - 1 - random.nextInt(6)));
        long retention = Math.max(0, System.currentTimeMillis() - oldest.getTimestamp());
        long[] cutoff = {System.currentTimeMillis()};
        // The vacuum has read the clock by the time it looks for consumers.
        storage.before(
                FaultyStorage.once(
                        FaultyStorage.Op.LIST,
                        "consumers",
                        call -> cutoff[0] = System.currentTimeMillis()));
        run(
                latest(),
                90,
                () ->
                        maintenance()
                                .vacuum()
                                .retain(Duration.ofMillis(retention))
                                .force(true)
                                .run());
        firstRetained =
                Math.max(
                        firstRetained,
                        log.getVersionAtOrAfterTimestamp(
                                        Math.min(
                                                cutoff[0] - retention + 1,
                                                log.update().getTimestamp()))
                                - 1);
    }

    private void vacuumAll() {
        DeltaMaintenance.forTable(root.toString()).vacuum().retain(Duration.ZERO).force(true).run();
    }

    /** Runs an action that takes about so many storage calls, and notes what it committed. */
    private void run(Map<Integer, Integer> expected, int calls, ThrowingRunnable<Exception> action)
            throws Exception {
        AtomicInteger left =
                new AtomicInteger(
                        random.nextInt(3) == 0 ? random.nextInt(2 * calls) : Integer.MAX_VALUE);
        FaultyStorage.Hook crash =
                call -> {
                    if (left.decrementAndGet() < 0) {
                        throw new IOException(CRASH);
                    }
                };
        storage.before(crash).after(crash);
        boolean completed = false;
        try {
            action.run();
            completed = true;
        } catch (Exception e) {
            if (ExceptionUtils.findThrowableWithMessage(e, CRASH).isEmpty()) {
                throw e;
            }
            crashes++;
        } finally {
            storage.heal();
        }
        while (history.size() <= table.snapshot().getVersion()) {
            history.add(
                    SAME_ROWS.contains(table.log().getCommitInfoAt(history.size()).operation())
                            ? latest()
                            : expected);
        }
        assertThat(!completed || latest().equals(expected)).isTrue();
    }

    private DeltaMaintenance maintenance() {
        return DeltaMaintenance.forTable(storage.path(root));
    }

    private Map<Integer, Integer> latest() {
        return history.get(history.size() - 1);
    }

    private static List<Row> rows(Map<Integer, Integer> values) {
        return values.entrySet().stream()
                .map(entry -> Row.of(entry.getKey(), entry.getValue() % 2, entry.getValue()))
                .toList();
    }
}
