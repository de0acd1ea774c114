package io.deltaj.flink.sink.compact;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.Action;
import io.deltaj.testing.Await;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;

class BackgroundCompactorTest {
    @TempDir Path dir;
    private final FaultyStorage storage = new FaultyStorage();
    private final Map<Integer, Row> model = new HashMap<>();
    private final Random random = new Random(3);
    private Table table;
    private DeltaLog log;
    private BackgroundCompactor compactor;

    @BeforeEach
    void start() {
        table = TestTables.create(dir, "k INT, v INT", TestTables.DELETION_VECTORS);
        log = DeltaLog.forTable(storage.path(dir));
        TableOptions options = TableOptions.of(TableRef.at(storage.path(dir)), Map.of());
        compactor = BackgroundCompactor.start(log, options, WriterResources.standalone());
    }

    @AfterEach
    void stop() {
        compactor.close();
        log.awaitMaintenance();
        table.log().awaitMaintenance();
    }

    @Test
    void itWinsEvenIfAnUpsertOvertakesEveryRewrite() throws InterruptedException {
        storage.before(
                call -> {
                    if (call.is(Op.FINISH, "part-")) {
                        upsert();
                    }
                });
        for (int commit = 0; commit < 60; commit++) {
            upsert();
            compactor.committed();
            compactor.awaitIdle();
            assertThat(table.files()).hasSizeLessThan(CompactionPolicy.FAN_IN);
        }

        assertThat(compactor.commits()).isGreaterThan(7);
        assertThat(compactor.failures()).isZero();
        assertThat(table.rows()).containsExactlyInAnyOrderElementsOf(model.values());
    }

    @Test
    void aLookAtTheTableReadsOnlyTheNewCommit() throws InterruptedException {
        for (int commit = 0; commit < 23; commit++) {
            upsert();
        }
        compactor.committed();
        compactor.awaitIdle();
        log.awaitMaintenance();
        long version = table.append(Row.of(-1, -1));
        storage.takeCalls();

        compactor.committed();
        compactor.awaitIdle();

        assertThat(storage.takeCalls())
                .filteredOn(call -> call.op() != Op.STATUS)
                .isNotEmpty()
                .allMatch(
                        call ->
                                call.op() == Op.READ
                                        && call.path()
                                                .matches(
                                                        ".*0(%s|%s)\\.json"
                                                                .formatted(version, version + 1)));
    }

    @Test
    void aFailureIsCountedLeavesNoFileAndIsRetried() throws InterruptedException {
        appendFiles();
        storage.before(FaultyStorage.failOnce(Op.FINISH, "part-"));

        compactor.committed();
        compactor.awaitIdle();
        assertThat(compactor.failures()).isOne();
        assertThat(compactor.backlogFiles()).isEqualTo(8);
        assertThat(dir.toFile().list()).hasSize(8 + 1);

        compactor.committed();
        compactor.awaitIdle();
        assertThat(compactor.backlogFiles()).isZero();
        assertThat(table.files()).hasSize(1);
    }

    @Test
    void anErrorIsCountedAndRetriedWithoutAnotherCommit() {
        appendFiles();
        compactor.close();
        TableOptions options = TableOptions.of(TableRef.at(storage.path(dir)), Map.of());
        compactor =
                BackgroundCompactor.start(
                        log, options, WriterResources.standalone(), Duration.ofMillis(1));
        for (Error error :
                List.of(new OutOfMemoryError(), new StackOverflowError(), new LinkageError())) {
            storage.before(
                    FaultyStorage.once(
                            Op.FINISH,
                            "part-",
                            call -> {
                                throw error;
                            }));
        }

        compactor.committed();

        Await.until("a retry has committed", () -> compactor.commits() == 1);
        assertThat(compactor.failures()).isEqualTo(3);
        assertThat(table.files()).hasSize(1);
        assertThat(dir.toFile().list()).hasSize(8 + 1 + 1);
    }

    @Test
    void aSlowRewriteHoldsUpNobodyAndClosingAbandonsIt() throws InterruptedException {
        appendFiles();
        Semaphore proceed = new Semaphore(0);
        AtomicReference<Thread> worker = new AtomicReference<>();
        storage.before(
                FaultyStorage.once(
                        Op.CREATE,
                        "part-",
                        call -> {
                            worker.set(Thread.currentThread());
                            proceed.acquireUninterruptibly();
                        }));
        compactor.committed();
        Await.until("the rewrite has begun", () -> worker.get() != null);
        compactor.committed();

        Thread closer = new Thread(compactor::close);
        closer.start();
        compactor.awaitIdle();
        proceed.release();
        closer.join();

        assertThat(worker.get().isAlive()).isFalse();
        assertThat(compactor.failures()).isZero();
        assertThat(table.files()).hasSize(8);
        assertThat(dir.toFile().list()).hasSize(8 + 1);
    }

    private void appendFiles() {
        for (int i = 0; i < CompactionPolicy.FAN_IN; i++) {
            table.append(Row.of(i, i));
        }
    }

    /** The compactor is idle, or is the caller. */
    private void upsert() {
        Map<Integer, Row> changes = new HashMap<>();
        random.ints(10, 0, 100).forEach(key -> changes.put(key, Row.of(key, random.nextInt())));
        List<Action> actions =
                new ArrayList<>(
                        table.deletion(row -> changes.containsKey(row.<Integer>getFieldAs(0))));
        actions.addAll(table.write(List.copyOf(changes.values())));
        table.commit("MERGE", actions);
        model.putAll(changes);
    }
}
