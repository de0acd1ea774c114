package io.deltaj.flink.source;

import static io.deltaj.flink.source.Fixtures.append;
import static io.deltaj.flink.source.Fixtures.rows;
import static io.deltaj.flink.source.Fixtures.source;
import static io.deltaj.flink.source.Fixtures.texts;
import static io.deltaj.flink.source.SimulatedJob.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.offset.ConsumerStore;
import io.deltaj.flink.offset.RegisteredConsumer;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.configuration.MemorySize;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;

class OffsetsTest {
    private static final String INSIDE =
            """
            {"tableId":"t","phase":"changes","version":7,"position":{"part":"additions","time":5,"path":"a\\"b/é","byte":4,"row":3}}\
            """;

    @TempDir Path folder;
    private Table table;
    private String tableId;
    private ConsumerStore store;

    @BeforeEach
    void createTable() {
        table = Fixtures.ids(folder);
        tableId = table.snapshot().getMetadata().id();
        store = new ConsumerStore(table.log().storage(), table.log().root());
    }

    private DeltaOffset published() {
        return DeltaOffset.fromJson(store.read("reader").orElseThrow().offset().toJson());
    }

    @Test
    void jsonSurvivesARoundTrip() {
        assertThat(DeltaOffset.fromJson(INSIDE).toJson()).isEqualTo(INSIDE);
        assertThat(DeltaOffset.atSnapshot("t", 3))
                .hasToString("{\"tableId\":\"t\",\"phase\":\"snapshot\",\"version\":3}")
                .isEqualTo(
                        DeltaOffset.fromJson(
                                "{\"version\":3,\"position\":null,\"phase\":\"snapshot\",\"tableId\":\"t\"}"))
                .isNotEqualTo(DeltaOffset.atCommit("t", 3));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    {"tableId"  | [           | JSON
                    "tableId"   | "table"     | `table` is none of
                    "t"         | 1           | `tableId`
                    "changes"   | "later"     | [snapshot, changes]
                    "changes"   | "snapshot"  | `part` must be one of [rows]
                    7           | -1          | `version`
                    7           | 1.5         | `version`
                    7           | 1e400       | `version`
                    "row":3     | "row":"3"   | `row`
                    """)
    void badJsonIsRefusedWithWhatIsWrong(String part, String replacement, String reason) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> DeltaOffset.fromJson(INSIDE.replace(part, replacement)))
                .withMessageContaining(reason);
    }

    @Test
    void corruptedJsonIsAnOffsetOrAnIllegalArgumentException() {
        Random random = new Random(1);
        int refused = 0;
        for (int i = 0; i < 2000; i++) {
            StringBuilder text = new StringBuilder(INSIDE);
            text.setCharAt(
                    random.nextInt(text.length()), "{}[]\",:9-e.\\ ".charAt(random.nextInt(13)));
            text.setLength(random.nextBoolean() ? text.length() : random.nextInt(text.length()));
            try {
                DeltaOffset offset = DeltaOffset.fromJson(text.toString());
                assertThat(DeltaOffset.fromJson(offset.toJson())).isEqualTo(offset);
            } catch (IllegalArgumentException e) {
                refused++;
            }
        }
        assertThat(refused).isBetween(1000, 1999);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> DeltaOffset.fromJson("[".repeat(60_000)));
    }

    @Test
    void anOffsetOfAnotherTableAnotherModeOrTheFutureIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(source(table).startOffset(DeltaOffset.atCommit("other", 0))::build)
                .withMessageContainingAll("another table", "other", tableId);
        assertThatIllegalArgumentException()
                .isThrownBy(source(table).startOffset(DeltaOffset.atSnapshot(tableId, 1))::build)
                .withMessageContaining("out of range");
        DeltaOffset inChanges =
                DeltaOffset.fromJson(
                        INSIDE.replace("\"t\"", '"' + tableId + '"').replace(":7", ":0"));
        assertThatIllegalArgumentException()
                .isThrownBy(source(table).startOffset(inChanges)::build)
                .withMessageContaining("another 'scan.changes'");
        assertThat(
                        source(table)
                                .changes(ChangeMode.FEED)
                                .startOffset(inChanges)
                                .build()
                                .getStartOffset())
                .isEqualTo(inChanges);
    }

    @Test
    void theOffsetIsPublishedOneCompletedCheckpointBehind() throws Exception {
        append(table, rows(0, 2));
        try (SimulatedJob job = SimulatedJob.start(source(table).consumerId("reader"), 2)) {
            job.run().checkpoint();
            job.run();
            assertThat(published()).isEqualTo(DeltaOffset.atSnapshot(tableId, 1));

            append(table, rows(2, 4));
            SimulatedJob.Checkpoint second = job.poll().barrier();
            SimulatedJob.Checkpoint concurrent = job.barrier();
            job.complete(second);
            job.complete(concurrent);
            job.run();
            assertThat(published()).isEqualTo(DeltaOffset.atCommit(tableId, 2));

            job.checkpoint();
            job.run();
            assertThat(published()).isEqualTo(DeltaOffset.atCommit(tableId, 3));
        }
        append(table, rows(4, 5));
        assertThat(store.list())
                .singleElement()
                .matches(consumer -> consumer.versionsBehind(3) == 1);
        try (SimulatedJob job =
                SimulatedJob.start(source(table).consumerId("reader").startAtEarliest(), 1)) {
            assertThat(job.run().rows()).containsExactly("4");
        }
    }

    @Test
    void aLoneReadersOffsetInsideTheSnapshotResumesAtTheVeryRow() throws Exception {
        append(table, rows(0, 10));
        append(table, rows(10, 100));
        List<String> rows;
        try (SimulatedJob job = SimulatedJob.start(source(table).consumerId("reader"), 1)) {
            while (job.plan().reader(0).emitted() <= 10) {
                job.reader(0).step();
            }
            job.checkpoint();
            job.checkpoint();
            rows = new ArrayList<>(job.plan().rows());
        }
        append(table, rows(100, 101));
        assertThat(published().isInSnapshot()).isTrue();
        rows.addAll(read(source(table).startOffset(published())));
        assertThat(rows).isEqualTo(texts(0, 101));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void jobsThatTakeOverFromEachOtherSkipNothingThatWasNotCommitted(int seed) throws Exception {
        Random random = new Random(seed);
        table.commit("WRITE", List.of(RowGroups.write(table, 0, 200, 25)));
        append(table, rows(200, 220));
        Set<String> committed = new HashSet<>();
        long end = 220;
        for (int run = 0; run < 6; run++) {
            DeltaSourceBuilder builder =
                    source(table).consumerId("reader").splitSize(new MemorySize(600));
            try (SimulatedJob job = SimulatedJob.start(builder, 1 + random.nextInt(3))) {
                // The sink commits a checkpoint's rows as late as it may: just before the next
                // ends.
                List<String> pending = List.of();
                for (int checkpoints = random.nextInt(5); checkpoints >= 0; checkpoints--) {
                    for (int steps = random.nextInt(25); steps > 0; steps--) {
                        job.step(random);
                    }
                    committed.addAll(pending);
                    job.checkpoint();
                    pending = job.plan().rows();
                }
            }
            append(table, rows(end, end += 10));
        }
        assertThat(published().toJson()).isNotEqualTo(DeltaOffset.atSnapshot(tableId, 2).toJson());
        committed.addAll(read(source(table).startOffset(published())));
        assertThat(committed).containsExactlyInAnyOrderElementsOf(texts(0, end));
    }

    @Test
    void aFailedPublicationIsTriedAgainButAFailedFirstOneFailsTheJob() throws Exception {
        FaultyStorage faulty = new FaultyStorage();
        DeltaSourceBuilder builder = DeltaSource.builder(faulty.path(folder)).consumerId("reader");
        try (SimulatedJob job = SimulatedJob.start(builder, 1)) {
            faulty.before(FaultyStorage.failOnce(FaultyStorage.Op.REPLACE, "consumers"));
            assertThatThrownBy(job::run)
                    .hasMessageContaining("cannot store the offset of consumer 'reader'");

            job.restart(builder.build(), 1);
            job.run().checkpoint();
            faulty.before(FaultyStorage.failOnce(FaultyStorage.Op.REPLACE, "consumers"));
            job.checkpoint();
            job.run();
            assertThat(published().isInSnapshot()).isTrue();
            job.checkpoint();
            job.run();
            assertThat(published()).isEqualTo(DeltaOffset.atCommit(tableId, 1));
        }
    }

    @Test
    void consumersAreListedAndDroppedAndADamagedOneIsNeverPassedOver() throws Exception {
        for (String id : List.of("b", "a.1")) {
            try (SimulatedJob job = SimulatedJob.start(source(table).consumerId(id), 1)) {
                job.run();
            }
        }
        assertThat(store.list()).extracting(RegisteredConsumer::id).containsExactly("a.1", "b");

        Files.writeString(folder.resolve(ConsumerStore.DIRECTORY).resolve("b.json"), "{");
        assertThatThrownBy(store::list).hasMessageContainingAll("b.json", "sys.drop_consumer");
        assertThatThrownBy(source(table).consumerId("b")::build).hasMessageContaining("damaged");
        assertThat(store.drop("b")).isTrue();
        assertThat(store.drop("b")).isFalse();
        assertThat(store.list()).hasSize(1);
        assertThatIllegalArgumentException()
                .isThrownBy(source(table).consumerId("../../_delta_log/x")::build)
                .withMessageContaining("cannot name a consumer");
    }
}
