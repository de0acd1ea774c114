package io.deltaj.log.upkeep;

import static io.deltaj.testing.RawLog.add;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.Operation;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.DeletionVectorDescriptor;
import io.deltaj.log.action.DomainMetadata;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.json.Json;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.PrimitiveType;
import io.deltaj.log.schema.StructType;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.RawLog;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CountDownLatch;

class CheckpointTest {
    private static final String CHECKPOINT = ".checkpoint.parquet";
    private static final Set<String> READERS =
            Set.of("deletionVectors", "v2Checkpoint", "timestampNtz");
    private static final Protocol MODERN =
            new Protocol(
                    3,
                    7,
                    READERS,
                    Set.of("deletionVectors", "v2Checkpoint", "timestampNtz", "domainMetadata"));

    @TempDir Path root;
    private RawLog raw;

    @BeforeEach
    void open() {
        raw = new RawLog(root);
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "v2"})
    void twoCheckpointsInARowLoseNothing(String policy) throws IOException {
        Metadata metadata =
                Metadata.of(
                                RawLog.SCHEMA,
                                List.of("city"),
                                Map.of("delta.checkpointPolicy", policy))
                        .withName("näme")
                        .withDescription("about");
        AddFile bare = AddFile.of("a%20b", Collections.singletonMap("city", null), 5, 6);
        AddFile vectored =
                AddFile.of("v", Map.of("city", "Oslo"), 7, 8)
                        .withDeletionVector(new DeletionVectorDescriptor("i", "abc", null, 3, 2))
                        .withRowTracking(40L, 1L);
        AddFile full =
                vectored.withDeletionVector(
                                new DeletionVectorDescriptor("u", "x".repeat(20), 1, 9, 4))
                        .withStats("{\"numRecords\":9}")
                        .withTags(Map.of("k", "v", "l", "w"))
                        .withClusteringProvider("liquid");
        RemoveFile tombstone = vectored.remove(System.currentTimeMillis(), true);
        SetTransaction transaction = SetTransaction.of("app", 3);
        raw.commit(
                MODERN,
                metadata,
                bare,
                vectored,
                transaction,
                DomainMetadata.of("kept", "{}"),
                DomainMetadata.of("dropped", ""));
        raw.commit(
                        full,
                        tombstone,
                        add("expired").remove(1, true),
                        DomainMetadata.of("dropped", "").remove())
                .checkpoint();
        raw.commit().checkpoint().delete(0, 2);
        Files.delete(raw.file(1, CHECKPOINT));

        Snapshot snapshot = raw.open().update();
        assertThat(snapshot.getVersion()).isEqualTo(2);
        assertThat(snapshot.getProtocol()).isEqualTo(MODERN);
        assertThat(snapshot.getMetadata()).isEqualTo(metadata);
        assertThat(snapshot.getAllFiles()).containsExactlyInAnyOrder(bare, full);
        assertThat(snapshot.tombstones().toList()).containsExactly(tombstone);
        assertThat(snapshot.transactions().values()).containsExactly(transaction);
        assertThat(snapshot.domainMetadata().values())
                .containsExactly(DomainMetadata.of("kept", "{}"));
        assertThat(Files.exists(raw.file("_sidecars"))).isEqualTo(policy.equals("v2"));
    }

    @Test
    void statisticsSurviveCheckpointsThatHoldThemOnlyAsStructs() throws IOException {
        StructType schema =
                StructType.of()
                        .add("day", PrimitiveType.DATE)
                        .add("n", PrimitiveType.SHORT)
                        .add("d", PrimitiveType.DATE)
                        .add("t", PrimitiveType.TIMESTAMP)
                        .add("l", PrimitiveType.TIMESTAMP_NTZ)
                        .add("m", new DecimalType(38, 9))
                        .add("f", PrimitiveType.FLOAT)
                        .add("b", PrimitiveType.BINARY)
                        .add("s", StructType.of().add("a b", PrimitiveType.STRING));
        String stats =
                """
                {"numRecords":3,"tightBounds":false,
                 "minValues":{"n":-2,"d":"0001-01-01","t":"1969-12-31T23:59:59.999Z","l":"2024-01-01T00:00:00.000","m":0.000000001,"f":1.1,"s":{"a b":"é"}},
                 "maxValues":{"n":7,"t":"9999-12-31T23:59:59.000900Z","m":99999999999999999999999999999.999999999},
                 "nullCount":{"n":0,"b":3,"s":{"a b":1}}}\
                """;
        Map<String, String> properties =
                Map.of(
                        "delta.checkpoint.writeStatsAsJson",
                        "false",
                        "delta.checkpoint.writeStatsAsStruct",
                        "true",
                        "delta.dataSkippingNumIndexedCols",
                        "1");
        AddFile plain = AddFile.of("plain", Map.of("day", "2024-02-29"), 1, 1);
        raw.commit(
                MODERN,
                Metadata.of(schema, List.of("day"), properties),
                plain,
                AddFile.of("measured", Map.of("day", ""), 1, 1).withStats(stats));
        raw.commit().checkpoint().commit().checkpoint().delete(0, 1);

        List<AddFile> files = raw.open().update().getAllFiles();
        assertThat(files).hasSize(2).contains(plain);
        String read = files.get(1 - files.indexOf(plain)).stats();
        assertThat(read).isNotEqualTo(stats);
        assertThat(Json.parse(read)).isEqualTo(Json.parse(stats));
    }

    @Test
    void turningOnlyJsonStatisticsOffKeepsThemAsStructs() throws IOException {
        AddFile file =
                AddFile.of("f", Map.of(), 1, 1)
                        .withStats("{\"numRecords\":3,\"tightBounds\":true}");
        raw.commit(
                MODERN,
                Metadata.of(RawLog.SCHEMA)
                        .withProperty("delta.checkpoint.writeStatsAsJson", "false"),
                file);
        raw.commit().checkpoint().delete(0, 0);

        assertThat(raw.open().update().getAllFiles())
                .extracting(AddFile::stats)
                .containsExactly(file.stats());
    }

    @Test
    void missingSidecarIsAnErrorWithItsName() throws IOException {
        raw.commit(MODERN, Metadata.of(RawLog.SCHEMA).withProperty("delta.checkpointPolicy", "v2"))
                .appendUntil(1)
                .checkpoint();
        Path sidecar = raw.file("_sidecars").toFile().listFiles()[0].toPath();
        Files.delete(sidecar);

        assertThatThrownBy(raw.open().update()::getAllFiles)
                .hasMessageContaining(sidecar.getFileName().toString());
    }

    @Test
    void commitsGetChecksumsAndCheckpointsAtTheTablesInterval() throws IOException {
        DeltaLog log = raw.create(Map.of("delta.checkpointInterval", "3")).open();
        append(log, 7);

        assertThat(raw.versions(CHECKPOINT)).containsExactly(3L, 6L);
        assertThat(raw.versions(".crc")).containsExactly(1L, 2L, 3L, 4L, 5L, 6L, 7L);
        assertThat(Json.parseObject(Files.readString(raw.file("_last_checkpoint"))))
                .containsEntry("version", 6L)
                .containsEntry("size", 8L);
        assertThat(Json.parseObject(Files.readString(raw.file(7, ".crc"))))
                .containsEntry("numFiles", 7L)
                .containsEntry("tableSizeBytes", 70L);
        assertThat(log.update().state().checkpointVersion()).isEqualTo(6);
    }

    @ParameterizedTest
    @CsvSource({"comment, 20", "delta.checkpointInterval, 10"})
    void largeCheckpointIsFollowedByALongerGapUnlessTheTableSetsItsInterval(
            String property, long next) throws IOException {
        byte[] noise = new byte[4 << 20];
        new Random(1).nextBytes(noise);
        AddFile large =
                add("large").withTags(Map.of("k", Base64.getEncoder().encodeToString(noise)));
        raw.commit(
                Protocol.of(1, 2), Metadata.of(RawLog.SCHEMA).withProperty(property, "10"), large);
        append(raw.checkpoint().open(), (int) next);

        assertThat(raw.versions(CHECKPOINT)).containsExactly(0L, next);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void buildsOnAnotherWritersCheckpointWithoutAListingUnlessItIsDamaged(boolean damaged)
            throws IOException {
        FaultyStorage storage = new FaultyStorage();
        raw.create(Map.of("delta.checkpointInterval", "2")).appendUntil(2);
        DeltaLog log = DeltaLog.forTable(storage.path(root));
        log.afterCommit(2);
        log.awaitMaintenance();
        raw.appendUntil(4).checkpoint().appendUntil(6);
        if (damaged) {
            Files.writeString(raw.file(4, CHECKPOINT), "damaged");
        }
        storage.takeCalls();
        log.afterCommit(6);
        log.awaitMaintenance();

        List<FaultyStorage.Call> calls = storage.takeCalls();
        assertThat(calls.stream().anyMatch(call -> call.op() == Op.LIST)).isEqualTo(damaged);
        assertThat(calls.stream().anyMatch(call -> call.is(Op.OPEN, "2" + CHECKPOINT)))
                .isEqualTo(damaged);
        assertThat(raw.delete(0, 5).open().update().getAllFiles()).hasSize(6);
    }

    @Test
    void failedCheckpointFailsNoCommitAndIsMadeUpFor() throws IOException {
        raw.create(Map.of("delta.checkpointInterval", "3"));
        FaultyStorage storage =
                new FaultyStorage()
                        .before(FaultyStorage.failOnce(Op.FINISH, "3" + CHECKPOINT))
                        .before(FaultyStorage.failOnce(Op.FINISH, "6" + CHECKPOINT));
        append(DeltaLog.forTable(storage.path(root)), 8);

        assertThat(raw.versions(CHECKPOINT)).containsExactly(7L);
        assertThat(raw.open().update().getAllFiles()).hasSize(8);
    }

    @Test
    void stuckCheckpointDelaysNoCommitAndAnInterruptEndsIt() throws Exception {
        raw.create(Map.of("delta.checkpointInterval", "1"));
        CountDownLatch stuck = new CountDownLatch(1);
        Thread[] worker = new Thread[1];
        FaultyStorage storage =
                new FaultyStorage()
                        .before(
                                FaultyStorage.once(
                                        Op.REPLACE,
                                        CHECKPOINT,
                                        call -> {
                                            worker[0] = Thread.currentThread();
                                            stuck.countDown();
                                            try {
                                                new CountDownLatch(1).await();
                                            } catch (InterruptedException e) {
                                                throw new InterruptedIOException();
                                            }
                                        }));
        DeltaLog log = DeltaLog.forTable(storage.path(root));
        log.startTransaction().commit(List.of(add("a")), Operation.of("WRITE"));
        stuck.await();
        assertThat(
                        log.startTransaction()
                                .commit(List.of(add("b")), Operation.of("WRITE"))
                                .getVersion())
                .isEqualTo(2);

        Thread.currentThread().interrupt();
        log.awaitMaintenance();
        assertThat(Thread.interrupted()).isTrue();
        assertThat(worker[0].isAlive()).isFalse();
        assertThat(raw.versions(CHECKPOINT)).isEmpty();
    }

    @Test
    void tableWithAnUnknownWriterFeatureIsNotCheckpointed() {
        raw.commit(new Protocol(1, 7, Set.of(), Set.of("mystery")), Metadata.of(RawLog.SCHEMA));
        assertThatThrownBy(raw::checkpoint).hasMessageContaining("mystery");
    }

    private static void append(DeltaLog log, int commits) {
        for (int i = 0; i < commits; i++) {
            log.startTransaction().commit(List.of(add("f" + i)), Operation.of("WRITE"));
        }
        log.awaitMaintenance();
    }
}
