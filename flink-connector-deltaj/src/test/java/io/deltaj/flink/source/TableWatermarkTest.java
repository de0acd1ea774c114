package io.deltaj.flink.source;

import static io.deltaj.flink.source.Fixtures.rows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.deltaj.flink.source.split.CoordinatorEvents;
import io.deltaj.flink.source.split.DeltaSplit;
import io.deltaj.log.action.AddFile;
import io.deltaj.testing.Await;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.table.data.RowData;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Each row is its own event time. If no reader is idle or emits a row behind its own watermark,
 * then no row is late downstream, however its channel is delayed.
 */
class TableWatermarkTest {
    private static final WatermarkStrategy<RowData> IN_ORDER =
            WatermarkStrategy.<RowData>forMonotonousTimestamps()
                    .withTimestampAssigner((row, none) -> row.getLong(0));
    private static final long NONE = Long.MIN_VALUE;

    private Table table;
    private DeltaSourceBuilder source;

    @BeforeEach
    void createTable(@TempDir Path folder) {
        table = Fixtures.ids(folder);
        source = Fixtures.source(table).watermarks(IN_ORDER);
    }

    private static List<SimulatedReader> readers(SimulatedJob job) {
        return IntStream.range(0, job.coordinator().currentParallelism())
                .mapToObj(job::reader)
                .toList();
    }

    private static List<Long> watermarks(SimulatedJob job) throws Exception {
        List<Long> watermarks = new ArrayList<>();
        for (SimulatedReader reader : readers(job)) {
            watermarks.add(reader.pollWatermark());
        }
        return watermarks;
    }

    /** Commits 30 rows as three files, in no order. */
    private void commit(long from, Random random) {
        List<AddFile> files = new ArrayList<>();
        for (long start = from; start < from + 30; start += 10) {
            files.addAll(table.write(rows(start, start + 10)));
        }
        Collections.shuffle(files, random);
        table.commit("WRITE", files);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void noRowIsLateThroughFailoverAndRescalingAndAllReadersEndAtTheTablesWatermark(int seed)
            throws Exception {
        Random random = new Random(seed);
        commit(30, random);
        commit(0, random);
        DeltaSource built = source.splitSize(new MemorySize(100_000)).build();
        long end = 60;
        try (SimulatedJob job = new SimulatedJob()) {
            job.restart(built, 3);
            for (int step = 0; step < 600; step++) {
                switch (random.nextInt(50)) {
                    case 0 -> job.failReaders();
                    case 1 -> job.restart(built, 1 + random.nextInt(4));
                    case 2, 3, 4 -> job.checkpoint();
                    case 5 -> commit((end += 30) - 30, random);
                    case 6, 7, 8, 9, 10, 11 -> watermarks(job);
                    default -> job.step(random);
                }
                assertThat(readers(job)).noneMatch(r -> r.late() > 0 || r.isIdle());
            }
            assertThat(watermarks(job.run().poll())).containsOnly(end - 2);
            assertThat(job.rows()).containsExactlyInAnyOrderElementsOf(Fixtures.texts(0, end));
        }
    }

    @Test
    void theWatermarkOfAQuietTableComesBackAfterARestoreAtAnotherParallelism() throws Exception {
        commit(0, new Random(1));
        try (SimulatedJob job = SimulatedJob.start(source, 3)) {
            job.run().checkpoint();
            for (int parallelism : new int[] {1, 5}) {
                job.restart(source.build(), parallelism);
                assertThat(watermarks(job.run())).hasSize(parallelism).containsOnly(28L);
                job.checkpoint();
            }
            job.restart(Fixtures.source(table).build(), 2);
            assertThat(job.run().rows()).hasSize(30);
        }
    }

    @Test
    void aStoredWatermarkOfVersion2IsRead() throws Exception {
        try (InputStream in = getClass().getResourceAsStream("watermark-v2.bin")) {
            DeltaSplit stored =
                    SimpleVersionedSerialization.readVersionAndDeSerialize(
                            source.build().getSplitSerializer(), in.readAllBytes());
            assertThat(stored.cursor().version()).isEqualTo(7);
            assertThat(stored.watermark()).hasValue(1_700_000_000_000L);
        }
    }

    @Test
    void aRestartDropsAWatermarkFromTheFarFuture() throws Exception {
        table.append(rows(Long.MAX_VALUE / 2, Long.MAX_VALUE / 2 + 1));
        try (SimulatedJob job = SimulatedJob.start(source, 2)) {
            job.run().checkpoint();
            job.restart(source.build(), 2);
            table.append(rows(5, 6));
            assertThat(watermarks(job.run().poll())).containsOnly(4L);
        }
    }

    @Test
    void aReaderThatIsPastAFailedReadersRowsDoesNotGetThem() throws Exception {
        table.append(rows(0, 10));
        try (SimulatedJob job = SimulatedJob.start(source, 2)) {
            assertThat(watermarks(job.run())).containsOnly(8L);
            int failed = job.reader(0).splits().isEmpty() ? 1 : 0;
            job.enumerator().addSplitsBack(job.coordinator().takeBack(failed), failed);
            assertThat(job.reader(1 - failed).splits()).isEmpty();

            job.enumerator()
                    .handleSourceEvent(
                            failed,
                            new CoordinatorEvents.ReaderStarted(
                                    CoordinatorEvents.JobCheckpoints.ALIGNED, null));
            job.enumerator().handleSplitRequest(failed, null);
            assertThat(job.reader(failed).splits()).hasSize(2);
        }
    }

    @Test
    void aTableIsIdleOnlyOnceNoReaderHasRowsLeft() throws Exception {
        table.append(rows(0, 10));
        source.watermarks(IN_ORDER.withIdleness(Duration.ofMillis(1)));
        try (SimulatedJob job = SimulatedJob.start(source, 2)) {
            SimulatedReader free = job.plan().reader(job.reader(0).splits().isEmpty() ? 0 : 1);
            for (long until = System.nanoTime() + 20_000_000; System.nanoTime() < until; ) {
                assertThat(free.pollWatermark()).isEqualTo(NONE);
                assertThat(free.isIdle()).isFalse();
            }
            job.run();
            Await.until(
                    "all readers are idle",
                    () ->
                            watermarks(job).get(0) == 8
                                    && readers(job).stream().allMatch(SimulatedReader::isIdle));

            table.append(rows(10, 20));
            job.coordinator().tick();
            watermarks(job.plan());
            assertThat(readers(job)).noneMatch(SimulatedReader::isIdle);
        }
    }

    @Test
    void withAStrategyInFromSourceOnlyReadersWithoutWorkInTheLastRoundGoIdle() throws Exception {
        commit(0, new Random(1));
        commit(30, new Random(1));
        DeltaSourceBuilder shared = Fixtures.source(table).splitSize(new MemorySize(600));
        try (SimulatedJob job = SimulatedJob.start(shared, 2)) {
            job.run();
            table.append(rows(60, 61));
            job.poll().poll();
            CoordinatorEvents.RoundEnded active = new CoordinatorEvents.RoundEnded(false);
            assertThat(job.reader(0).events()).containsExactly(active, active);
            assertThat(job.reader(1).events())
                    .containsExactly(active, new CoordinatorEvents.RoundEnded(true));
        }
    }

    @Test
    void alignmentInTheBuilderIsRefusedWithWhereItBelongs() {
        source.watermarks(IN_ORDER.withWatermarkAlignment("all", Duration.ofSeconds(1)));
        assertThatIllegalArgumentException()
                .isThrownBy(source::build)
                .withMessageContaining("fromSource");
    }
}
