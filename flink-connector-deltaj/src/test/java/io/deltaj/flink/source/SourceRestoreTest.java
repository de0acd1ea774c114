package io.deltaj.flink.source;

import static io.deltaj.flink.source.Fixtures.append;
import static io.deltaj.flink.source.Fixtures.id;
import static io.deltaj.flink.source.Fixtures.rows;
import static io.deltaj.flink.source.Fixtures.source;
import static io.deltaj.flink.source.Fixtures.texts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.configuration.MemorySize;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

class SourceRestoreTest {
    @TempDir Path folder;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("deltaj.source.seeds", 8));
    }

    /** Takes some steps, and then a checkpoint, half of one, or a failure of either kind. */
    private static void stumble(SimulatedJob job, DeltaSourceBuilder builder, Random random)
            throws Exception {
        SimulatedJob.Checkpoint begun = random.nextBoolean() ? job.barrier() : null;
        for (int steps = random.nextInt(40); steps > 0; steps--) {
            job.step(random);
        }
        if (begun != null && random.nextInt(4) > 0) {
            job.complete(begun);
        }
        switch (random.nextInt(6)) {
            case 0 -> job.failReaders();
            case 1 -> job.restart(builder.build(), 1 + random.nextInt(4));
            default -> {}
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void failuresMidReadWithFiltersAndEmptiedFilesGiveEachRowOnce(int seed) throws Exception {
        Random random = new Random(seed);
        Table table = Fixtures.ids(folder);
        for (long first = 0; first < 300; first += 50) {
            append(table, rows(first, first + 50));
        }
        table.commit("WRITE", List.of(RowGroups.write(table, 300, 700, 50)));
        table.delete(row -> id(row) / 50 == 2 || id(row) % 7 == 0);
        DeltaSourceBuilder builder =
                source(table)
                        .filter("id % 5 <> 0 AND id NOT BETWEEN 200 AND 249")
                        .splitSize(new MemorySize(seed % 2 == 0 ? 700 : 1 << 20))
                        .option(DeltaOptions.SCAN_MAX_FILES_PER_POLL, 1 + random.nextInt(5));

        long end = 700;
        try (SimulatedJob job = SimulatedJob.start(builder, 3)) {
            for (int round = 0; round < 40; round++) {
                stumble(job, builder, random);
                if (round % 10 == 0) {
                    append(table, rows(end, end += 30));
                }
            }
            assertThat(job.run().poll().external().stream().map(Fixtures::id).sorted())
                    .isEqualTo(
                            LongStream.range(0, end)
                                    .filter(id -> id % 5 != 0 && id / 50 != 4)
                                    .filter(id -> id >= 700 || (id / 50 != 2 && id % 7 != 0))
                                    .boxed()
                                    .toList());
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aChangelogKeepsEachKeysOrderThroughFailuresAndRescaling(int seed) throws Exception {
        Random random = new Random(seed * 7919L);
        RandomHistory history = new RandomHistory(folder, random);
        IntStream.range(0, 5).forEach(i -> history.insert());
        DeltaSourceBuilder builder =
                source(history.table())
                        .changes(ChangeMode.CHANGELOG)
                        .parallelSnapshot(seed % 2 == 0)
                        .splitSize(new MemorySize(random.nextBoolean() ? 1 << 16 : 1 << 20))
                        .option(DeltaOptions.SCAN_MAX_FILES_PER_POLL, 1 + random.nextInt(5));

        try (SimulatedJob job = SimulatedJob.start(builder, 3)) {
            for (int round = 0; round < 45; round++) {
                if (round % 3 == 0) {
                    history.change();
                }
                stumble(job, builder, random);
                RandomHistory.materialize(job.external());
            }
            job.run().checkpoint();
            assertThat(RandomHistory.materialize(job.run().poll().external()))
                    .isEqualTo(history.model());
        }
    }

    @Test
    void aCheckpointBetweenDiscoveringAVersionAndQueuingItsFilesDoesNotSkipIt() throws Exception {
        Table table = Fixtures.ids(folder);
        try (SimulatedJob job = SimulatedJob.start(source(table), 1)) {
            job.run();
            append(table, rows(0, 3));
            job.coordinator().tick();
            job.coordinator().finishCall();
            assertThat(job.coordinator().runCall()).isTrue();
            job.checkpoint();

            job.restart(source(table).build(), 2);
            assertThat(job.run().rows()).isEqualTo(texts(0, 3));
        }
    }

    @Test
    void aReaderResumesInTheMiddleOfAFile() throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(0, 100));
        try (SimulatedJob job = SimulatedJob.start(source(table), 1)) {
            job.plan().reader(0).step();
            job.checkpoint();
            int before = job.rows().size();
            assertThat(before).isBetween(1, 99);

            job.restart(source(table).build(), 3);
            assertThat(job.run().rows()).isEqualTo(texts(0, 100));
            assertThat(job.reader(2).emitted()).isEqualTo(100 - before);
        }
    }

    @Test
    void aRestoredSnapshotReadEndsWithTheSnapshotThatItBegan() throws Exception {
        Table table = Fixtures.ids(folder);
        append(table, rows(0, 2));
        try (SimulatedJob job = SimulatedJob.start(source(table).bounded(), 1)) {
            job.checkpoint();
            append(table, rows(2, 4));
            job.restart(source(table).bounded().build(), 1);
            assertThat(job.run().rows()).isEqualTo(texts(0, 2));
            assertThat(job.hasEnded()).isTrue();
        }
    }

    @Test
    void stateOfAnotherKindOfReadIsRefused() throws Exception {
        Table table = Fixtures.ids(folder);
        try (SimulatedJob job = SimulatedJob.start(source(table), 1)) {
            job.run().checkpoint();
            assertThatThrownBy(() -> job.restart(source(table).changes(ChangeMode.FEED).build(), 1))
                    .hasMessageContaining("'scan.changes' = 'append'");
        }
    }
}
