package io.deltaj.flink.sync.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.CloseableIterator;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.Step;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.row.RowRecord;
import io.deltaj.testing.Await;
import io.deltaj.testing.AwaitBackgroundWork;
import io.deltaj.testing.FakeHive;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.SyncDriver;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

class ManyTableWriterTest {
    private static final SourceSchema SCHEMA =
            SourceSchema.of(RowType.of(new IntType(false), VarCharType.STRING_TYPE), "f0");
    private static final int MAX_BACKLOG = 4 << 20;
    private static final int OPEN_TABLES = 16;

    private final FaultyStorage store = new FaultyStorage();
    private final AtomicLong clock = new AtomicLong();
    private final AtomicLong budget = new AtomicLong(1 << 20);
    private final GenericRowData reused = new GenericRowData(2);
    private final Map<Integer, Map<Integer, String>> model = new HashMap<>();
    @TempDir private Path folder;
    private SyncDriver commits;
    private ManyTableWriter writer;

    @BeforeEach
    void start() {
        SyncSpec spec = SyncSpec.parse(Map.of("warehouse", store.path(folder)), null);
        commits = new SyncDriver(spec);
        writer =
                new ManyTableWriter(
                        spec,
                        new WriterBudget(new WriterResources(budget::get, folder), MAX_BACKLOG),
                        true,
                        false,
                        clock::get);
    }

    @AfterEach
    void stop() throws Exception {
        writer.close();
        commits.close();
        AwaitBackgroundWork.logUpkeep();
    }

    @Test
    void moreTablesAndRowsThanFitInMemoryStillGetOneFileEach() throws IOException {
        int tables = OPEN_TABLES + 4;
        for (int row = 0; row < 400; row++) {
            for (int table = 0; table < tables; table++) {
                put(table, row % 300, (table + "." + row).repeat(40));
            }
        }
        assertThat(gauge("spilledBytes")).isGreaterThan(budget.get());

        List<Step> steps = checkpoint();

        assertThat(steps)
                .hasSize(tables)
                .allSatisfy(
                        step -> assertThat(((Step.Rows) step).flush().result().files()).hasSize(1));
        assertThat(gauge("spilledBytes") + gauge("bufferedBytes")).isZero();
        Await.until(
                "the surplus is closed",
                () -> checkpoint().isEmpty() && gauge("numOpenTables") == OPEN_TABLES);

        for (int table = 0; table < tables; table++) {
            put(table, table, "again");
        }
        checkpoint();
        assertTablesHaveTheirRows();
    }

    @Test
    void aBacklogThatIsTooLongForABarrierIsWrittenEarlyAndKeepsItsOrder() throws IOException {
        int tables = 6;
        for (int row = 0; row < 600; row++) {
            for (int table = 0; table < tables; table++) {
                put(table, row % 400, (table + "." + row).repeat(1000));
                assertThat(gauge("spilledBytes")).isLessThanOrEqualTo(MAX_BACKLOG);
            }
        }

        assertThat(checkpoint()).hasSizeGreaterThan(tables);
        assertTablesHaveTheirRows();
    }

    @Test
    void aBarrierTouchesOnlyTheTablesThatChanged() throws IOException {
        put(1, 1, "a");
        put(2, 1, "a");
        checkpoint();
        Thread task = Thread.currentThread();
        List<String> touched = new CopyOnWriteArrayList<>();
        store.before(
                call -> {
                    if (Thread.currentThread().equals(task)
                            || Thread.currentThread().getName().equals("deltaj-write-tables")) {
                        touched.add(call.path());
                    }
                });

        put(2, 1, "b");

        assertThat(writer.flush(false)).hasSize(1);
        assertThat(touched).isNotEmpty().allMatch(path -> path.contains("/t2"));
    }

    @Test
    void tablesWaitForTheStoreTogetherAndOneFailureFailsTheBarrier() throws IOException {
        CountDownLatch together = new CountDownLatch(3);
        store.before(
                call -> {
                    if (call.is(Op.FINISH, "part-")) {
                        together.countDown();
                        if (call.path().contains("/t2/")) {
                            Await.until("all write at once", () -> together.getCount() == 0);
                            throw new IOException("The bucket is full");
                        }
                        Await.until("the failure stops it", Thread.currentThread()::isInterrupted);
                    }
                });
        for (int table = 1; table <= 3; table++) {
            put(table, 1, "a");
        }

        assertThatThrownBy(() -> writer.flush(false)).hasStackTraceContaining("The bucket is full");
    }

    @Test
    void anIdleTableIsClosedButNotBeforeItsAlterationIsCommitted() throws IOException {
        put(1, 1, "a");
        put(2, 1, "a");
        checkpoint();
        writer.write(new SyncEvent.TruncateTable(source(2)));
        model.get(2).clear();
        commits.add(writer.flush(false));
        clock.addAndGet(OpenLanes.MAX_IDLE_TIME.toNanos());

        Await.until(
                "one is closed",
                () -> writer.flush(false).isEmpty() && gauge("numOpenTables") == 1);
        checkpoint();
        Await.until("both are closed", () -> checkpoint().isEmpty() && gauge("numOpenTables") == 0);

        assertThat(gauge("cachedBytes")).isZero();
        assertTablesHaveTheirRows();
    }

    @Test
    void aTableThatIsClosedBetweenItsChangesIsCompactedAndStaysOpenForThat() throws IOException {
        for (int id = 0; id < 8; id++) {
            put(1, id, "a");
            commits.add(writer.flush(false));
            clock.addAndGet(OpenLanes.MAX_IDLE_TIME.toNanos());
            Await.until(
                    "it is closed",
                    () -> writer.flush(false).isEmpty() && gauge("numOpenTables") == 0);
            checkpoint();
        }
        Semaphore proceed = new Semaphore(0);
        store.before(
                call -> {
                    if (call.is(Op.CREATE, "part-")
                            && Thread.currentThread().getName().equals("deltaj-compaction")) {
                        proceed.acquireUninterruptibly();
                    }
                });

        try {
            put(1, 0, "b");
            checkpoint();
            Await.until("the rewrite has begun", proceed::hasQueuedThreads);
            clock.addAndGet(OpenLanes.MAX_IDLE_TIME.toNanos());
            checkpoint();
            assertThat(gauge("numOpenTables")).isOne();
        } finally {
            proceed.release(10);
        }

        Await.until("it is compacted", () -> gauge("numCompactions") > 0);
        assertTablesHaveTheirRows();
    }

    @Test
    void tablesWhoseIndexesDoNotFitGiveThemUpAndStillReplaceTheirRows() throws IOException {
        for (int round = 0; round < 3; round++) {
            for (int row = 0; row < 6000; row++) {
                put(row % 3, row, "round " + round);
            }
            // The second round's rows are not committed when the third replaces them.
            commits.add(writer.flush(false));
            commits.barrier();
            if (round != 1) {
                commits.complete();
            }
            assertThat(gauge("cachedBytes")).isLessThanOrEqualTo(budget.get() / 4);
        }

        assertTablesHaveTheirRows();
    }

    @Test
    void aMetastoreGetsNewTablesAtOnceAndRefusesASecondSpellingOfOne() throws IOException {
        try (FakeHive hive = new FakeHive(folder)) {
            SyncSpec spec = SyncSpec.parse(Map.of("metastore", "hive", "uri", hive.uri()), null);
            writer.close();
            writer =
                    new ManyTableWriter(
                            spec, new WriterResources(1 << 20, folder), true, false, clock::get);
            for (int table = 0; table < 4; table++) {
                put(table, 1, "a");
            }
            assertThat(writer.flush(false)).hasSize(4);

            writer.write(SyncEvent.row(SourceTable.of("shop", "T1"), SCHEMA, reused));

            assertThat(gauge("numOpenTables")).isEqualTo(4);
            assertThatThrownBy(() -> writer.flush(false))
                    .hasMessageContainingAll("shop.t1", "shop.T1");
        }
    }

    @Test
    void anUnreadableEventFailsWithoutWaitingForTheBarrier() {
        SyncEvent event =
                new SyncEvent.Unreadable(source(1), Map.of(), "the event is not JSON", "Fix it");

        assertThatThrownBy(() -> writer.write(event)).hasMessageContaining("the event is not JSON");
    }

    private void put(int table, int id, String text) throws IOException {
        reused.setField(0, id);
        reused.setField(1, StringData.fromString(text));
        writer.write(SyncEvent.row(source(table), SCHEMA, reused));
        model.computeIfAbsent(table, first -> new HashMap<>()).put(id, text);
    }

    private static SourceTable source(int table) {
        return SourceTable.of("shop", "t" + table);
    }

    private List<Step> checkpoint() throws IOException {
        List<Step> steps = writer.flush(false);
        commits.add(steps);
        commits.barrier();
        commits.complete();
        return steps;
    }

    private long gauge(String name) {
        return writer.gauges().get(name).getAsLong();
    }

    private void assertTablesHaveTheirRows() {
        model.forEach(
                (table, expected) -> {
                    Map<Integer, String> found = new HashMap<>();
                    Snapshot latest =
                            DeltaLog.forTable(folder.resolve("shop.db/t" + table).toString())
                                    .update();
                    try (CloseableIterator<RowRecord> rows = latest.open()) {
                        rows.forEachRemaining(
                                row ->
                                        assertThat(found.put(row.getInt("f0"), row.getString("f1")))
                                                .isNull());
                    }
                    assertThat(found).isEqualTo(expected);
                });
    }
}
