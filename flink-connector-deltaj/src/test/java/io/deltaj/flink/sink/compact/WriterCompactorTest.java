package io.deltaj.flink.sink.compact;

import static io.deltaj.flink.sink.People.people;
import static io.deltaj.flink.sink.People.put;
import static io.deltaj.flink.sink.People.text;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.People;
import io.deltaj.flink.sink.SinkFixture;
import io.deltaj.flink.sink.SinkHarness;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.testing.Await;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.Folders;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

class WriterCompactorTest extends SinkFixture {
    private final Random random = new Random(7);
    private final Map<Integer, String> model = new HashMap<>();
    private DeltaLog log;

    @AfterEach
    void awaitLogs() {
        table.log().awaitMaintenance();
        if (log != null) {
            log.awaitMaintenance();
        }
    }

    @BeforeEach
    void createTable() {
        People.create(path);
    }

    @Test
    void aCommitIsNoticedWithoutAnotherBarrier() throws Exception {
        SinkHarness job = streaming(keyedSink().autoCompact(true)).start(1);
        for (int id = 1; id < CompactionPolicy.FAN_IN; id++) {
            job.write(put(id, "oslo", 0)).checkpoint();
        }
        SinkHarness.Checkpoint last = job.write(put(0, "oslo", 0)).barrier();
        CountDownLatch looks = new CountDownLatch(6);
        store.after(
                call -> {
                    if (isCompactor()) {
                        looks.countDown();
                    }
                });
        Await.until("it has looked in vain", () -> looks.getCount() == 0);

        job.complete(last);

        Await.until("the files are merged", () -> table.files().size() == 1);
        assertThat(people(table)).hasSize(CompactionPolicy.FAN_IN);
    }

    @Test
    void jobsThatEndBeforeTheirFirstCheckpointLeaveFewFiles() throws Exception {
        for (int id = 0; id <= CompactionPolicy.FAN_IN; id++) {
            try (SinkHarness job = streaming(keyedSink().autoCompact(true))) {
                job.start(1).write(put(id, "oslo", 0)).endInput().checkpoint();
            }
        }

        assertThat(table.files()).hasSize(2);
        assertThat(people(table)).hasSize(CompactionPolicy.FAN_IN + 1);
    }

    @Test
    void writersWithoutRowsMergeTheUntaggedFilesThatTheyFind() throws Exception {
        appendFiles();

        streaming(keyedSink().autoCompact(true)).start(5).checkpoint();

        Await.until("the files are merged", () -> table.files().size() == 1);
    }

    @Test
    void aWriterStopsLookingAtItsCommitAndLaterStandsInForAnIdleOne() throws Exception {
        appendFiles();
        TableOptions options = TableOptions.of(TableRef.at(store.path(path)), Map.of());
        log = options.table().open();
        AtomicLong clock = new AtomicLong();
        WriterShare share =
                IntStream.range(0, 2)
                        .mapToObj(
                                i ->
                                        new WriterShare(
                                                CompactionPolicy.of(options), i, 2, clock::get))
                        .filter(writer -> !writer.owns(table.files().get(0)))
                        .findFirst()
                        .orElseThrow();
        CommitWatch watch = new CommitWatch();
        try (BackgroundCompactor compactor =
                new BackgroundCompactor(
                        log,
                        options,
                        WriterResources.standalone(),
                        share,
                        watch,
                        BackgroundTask.RETRY_PAUSE)) {
            for (int flush = 0; flush < 3; flush++) {
                assertThat(compactor.commits()).isZero();
                List<AddFile> files = table.write(List.of(Row.of(-1 - flush, "rome", 0)));
                share.flushed();
                watch.flushed(files);
                table.commit("WRITE", files);
                compactor.committed();
                compactor.awaitIdle();
                assertThat(watch.renew()).isFalse();
                clock.addAndGet(WriterShare.PATIENCE.toNanos());
            }
            assertThat(compactor.commits()).isOne();
        }
    }

    @Test
    void compactorsThatAllFinishAtOnceGetThroughAndLoseNoUpsert() throws Exception {
        int writers = 12;
        CountDownLatch copied = new CountDownLatch(writers);
        Semaphore proceed = new Semaphore(0);
        Set<Thread> held = ConcurrentHashMap.newKeySet();
        store.after(
                call -> {
                    if (isCompactor()
                            && call.is(Op.FINISH, "part-")
                            && held.add(Thread.currentThread())) {
                        copied.countDown();
                        proceed.acquireUninterruptibly();
                    }
                });
        SinkHarness job = streaming(keyedSink().autoCompact(true)).start(writers);
        try {
            for (int commit = 0; commit < CompactionPolicy.FAN_IN; commit++) {
                upsert(job, 200, 3000);
            }
            Await.until("each has a copy", () -> copied.getCount() == 0);
            upsert(job, 600, 3000);
        } finally {
            proceed.release(writers);
        }
        upsert(job, 200, 3000);

        Await.until("each has committed", () -> table.files().size() == 3 * writers);
        job.close();
        assertThat(people(table)).containsExactlyInAnyOrderElementsOf(model.values());
    }

    @Test
    void twoJobsOfDifferentParallelismsKeepEveryRowAndFewFiles() throws Exception {
        SinkHarness two = streaming(keyedSink().autoCompact(true)).start(2);
        SinkHarness three = streaming(keyedSink().autoCompact(true)).start(3);
        for (int commit = 0; commit < 60; commit++) {
            upsert(random.nextBoolean() ? two : three, 30, 3000);
            assertThat(people(table)).containsExactlyInAnyOrderElementsOf(model.values());
        }
        upsert(two, 30, 3000);
        upsert(three, 30, 3000);

        // The job with two writers leaves up to seven in each of three lanes, and three follow.
        Await.until(
                "few files are left", () -> table.files().size() <= 3 * CompactionPolicy.FAN_IN);
        two.close();
        three.close();
        assertThat(people(table)).containsExactlyInAnyOrderElementsOf(model.values());
    }

    @Test
    void aRewriteTakesItsMemoryFromTheWriterAndClosingLeavesNoFile() throws Exception {
        appendFiles();
        Set<String> before = Folders.sizes(path).keySet();
        Semaphore proceed = new Semaphore(0);
        WriterCompactor compactor = compactor();
        WriterResources writer = compactor.writerResources();
        store.before(
                FaultyStorage.once(Op.CREATE, "part-", call -> proceed.acquireUninterruptibly()));
        assertThat(writer.memoryBudget()).isEqualTo(4 << 20);

        compactor.idle();
        Await.until("the rewrite has begun", proceed::hasQueuedThreads);
        long during = writer.memoryBudget();
        Thread closer = new Thread(compactor::close);
        closer.start();
        Await.until("it is closing", () -> closer.getState() == Thread.State.TIMED_WAITING);
        proceed.release();
        closer.join();

        assertThat(during).isEqualTo(3 << 20);
        assertThat(writer.memoryBudget()).isEqualTo(4 << 20);
        assertThat(Folders.sizes(path).keySet()).isEqualTo(before);
        assertThat(compactor.gauges().get("numCompactionFailures").getAsLong()).isZero();
    }

    @Test
    void aRaceLostToOtherFilesWritesNoSecondVectorAndOneLostToADeleteLeavesNone() {
        appendFiles();
        List<String> vectors = new CopyOnWriteArrayList<>();
        List<Runnable> winners =
                new CopyOnWriteArrayList<>(
                        List.of(
                                () -> table.append(Row.of(-1, "rome", 0)),
                                () -> table.delete(row -> row.getField(0).equals(2)),
                                () -> table.append(Row.of(-2, "rome", 0))));
        store.before(
                FaultyStorage.once(
                        Op.FINISH,
                        "part-",
                        call -> table.delete(row -> row.getField(0).equals(0))));
        store.before(
                call -> {
                    if (call.is(Op.CREATE, "deletion_vector")) {
                        vectors.add(call.path());
                    } else if (call.is(Op.PUT_IF_ABSENT, ".json") && !winners.isEmpty()) {
                        winners.remove(0).run();
                    }
                });

        try (WriterCompactor compactor = compactor()) {
            compactor.idle();
            Await.until(
                    "it commits", () -> compactor.gauges().get("numCompactions").getAsLong() > 0);
        }

        assertThat(vectors).hasSize(2);
        assertThat(path.resolve(vectors.get(0))).doesNotExist();
        assertThat(people(table)).hasSize(2 * CompactionPolicy.FAN_IN);
    }

    private WriterCompactor compactor() {
        TableOptions options = TableOptions.of(TableRef.at(store.path(path)), Map.of());
        log = options.table().open();
        return new WriterCompactor(log, options, new WriterResources(4 << 20, path), 0, 1);
    }

    private void appendFiles() {
        for (int i = 0; i < CompactionPolicy.FAN_IN; i++) {
            table.append(Row.of(2 * i, "oslo", 0), Row.of(2 * i + 1, "oslo", 0));
        }
        table.log().awaitMaintenance();
    }

    private void upsert(SinkHarness job, int rows, int keys) throws Exception {
        for (int i = 0; i < rows; i++) {
            RowData row = put(random.nextInt(keys), "oslo", random.nextInt());
            model.put(row.getInt(0), text(row));
            job.write(row);
        }
        job.checkpoint();
    }

    private static boolean isCompactor() {
        return Thread.currentThread().getName().startsWith("deltaj-compaction");
    }
}
