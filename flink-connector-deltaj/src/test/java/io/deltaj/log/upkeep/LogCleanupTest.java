package io.deltaj.log.upkeep;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.replay.TableState;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.RawLog;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

class LogCleanupTest {
    private static final String CHECKPOINT = ".checkpoint.parquet";
    private static final long EXPIRED = System.currentTimeMillis() - Duration.ofDays(32).toMillis();

    @TempDir Path root;
    private RawLog raw;

    /** Makes versions 0 to 10, with checkpoints at 2, 4 and 7. Those up to 5 are expired. */
    private void create(Map<String, String> properties) throws IOException {
        Protocol protocol =
                new Protocol(
                        3,
                        7,
                        Set.of("v2Checkpoint"),
                        Set.of("v2Checkpoint", "checkpointProtection"));
        raw = new RawLog(root).commit(protocol, Metadata.of(RawLog.SCHEMA, List.of(), properties));
        raw.appendUntil(2)
                .checkpoint()
                .appendUntil(4)
                .checkpoint()
                .appendUntil(7)
                .checkpoint()
                .appendUntil(10);
        for (int version = 0; version <= 5; version++) {
            raw.setTime(version, EXPIRED + version);
        }
    }

    private void afterCommit() {
        DeltaLog log = raw.open();
        log.afterCommit(10);
        log.awaitMaintenance();
    }

    @Test
    void keepsTheNewestExpiredCheckpointAndAllAfterIt() throws IOException {
        create(Map.of());
        Files.writeString(raw.file(3, ".crc"), "{}");
        Files.writeString(raw.file("notes.txt"), "mine");
        String compaction = LogPaths.prefix(4) + "." + LogPaths.prefix(5) + ".compacted.json";
        raw.write(compaction, Stream.of(RawLog.add("f4"), RawLog.add("f5")));
        afterCommit();

        assertThat(raw.versions(".json")).containsExactly(4L, 5L, 6L, 7L, 8L, 9L, 10L);
        assertThat(raw.versions(CHECKPOINT)).containsExactly(4L, 7L, 10L);
        assertThat(raw.versions(".crc")).containsExactly(10L);
        assertThat(raw.names()).contains("notes.txt").doesNotContain(compaction);
        assertThat(raw.open().getSnapshotForVersionAsOf(5).getAllFiles()).hasSize(5);
    }

    private void consumer(String id, String offset) throws IOException {
        String tableId = raw.open().snapshot().getMetadata().id();
        Path folder = Files.createDirectories(root.resolve("_deltaj/consumers"));
        Files.writeString(folder.resolve(id + ".json"), offset.replace("ID", tableId) + "\n");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    {"tableId":"ID","phase":"changes","version":0}    | 0
                    {"tableId":"ID","phase":"changes","version":2}    | 0
                    {"tableId":"ID","phase":"changes","version":4}    | 2
                    {"tableId":"ID","phase":"changes","version":5}    | 4
                    {"tableId":"ID","phase":"snapshot","version":3}   | 2
                    {"tableId":"ID","phase":"snapshot","version":4}   | 4
                    {"tableId":"other","phase":"changes","version":1} | 4
                    {"tableId":"ID","pha                              | 0
                    """)
    void keepsTheSlowestConsumersCommitsAndTheCheckpointBeneathThem(String offset, long earliest)
            throws IOException {
        create(Map.of());
        consumer("fast", "{\"tableId\":\"ID\",\"phase\":\"changes\",\"version\":11}");
        consumer("slow", offset);
        afterCommit();

        assertThat(raw.open().earliestCommit()).isEqualTo(earliest);
        assertThat(raw.open().getSnapshotForVersionAsOf(earliest).getAllFiles())
                .hasSize((int) earliest);
    }

    @Test
    void listsTheLogAgainOnlyOnANewDayOrWhenTheSlowestConsumerHasMoved() throws IOException {
        create(Map.of());
        consumer("slow", "{\"tableId\":\"ID\",\"phase\":\"changes\",\"version\":4}");
        FaultyStorage storage = new FaultyStorage();
        TableState state = DeltaLog.forTable(storage.path(root)).update().state();
        LogCleanup cleanup = new LogCleanup();
        Instant now = Instant.now();
        cleanup.run(state, now);
        storage.takeCalls();
        cleanup.run(state, now);
        assertThat(storage.takeCalls()).noneMatch(call -> call.path().contains("_delta_log"));
        assertThat(raw.open().earliestCommit()).isEqualTo(2);

        consumer("slow", "{\"tableId\":\"ID\",\"phase\":\"changes\",\"version\":11}");
        cleanup.run(state, now);
        storage.takeCalls();
        cleanup.run(state, now);
        assertThat(storage.takeCalls()).isEmpty();
        assertThat(raw.open().earliestCommit()).isEqualTo(4);

        cleanup.run(state, now.plus(Duration.ofDays(32)));
        assertThat(raw.open().earliestCommit()).isEqualTo(7);
    }

    @Test
    void deletesOnlyOldSidecarsThatNoCheckpointNames() throws IOException {
        create(Map.of("delta.checkpointPolicy", "v2"));
        for (File sidecar : raw.file("_sidecars").toFile().listFiles()) {
            assertThat(sidecar.setLastModified(EXPIRED)).isTrue();
        }
        Path inProgress = Files.writeString(raw.file("_sidecars/new.parquet"), "");
        afterCommit();

        assertThat(raw.file("_sidecars").toFile().list()).hasSize(4);
        assertThat(inProgress).exists();
        assertThat(raw.open().getSnapshotForVersionAsOf(4).getAllFiles()).hasSize(4);
    }

    @Test
    void keepsAllIfTheCheckpointThatWouldReplaceItIsDamaged() throws IOException {
        create(Map.of());
        Files.writeString(raw.file(4, CHECKPOINT), "damaged");
        assertCleansUpTo(0);
    }

    @Test
    void keepsAllIfTurnedOff() throws IOException {
        create(Map.of("delta.enableExpiredLogCleanup", "false"));
        assertCleansUpTo(0);
    }

    @Test
    void keepsAllWithinALongerRetention() throws IOException {
        create(Map.of("delta.logRetentionDuration", "interval 40 days"));
        assertCleansUpTo(0);
    }

    @Test
    void protectedHistoryIsNotDeletedInPart() throws IOException {
        create(Map.of("delta.requireCheckpointProtectionBeforeVersion", "7"));
        assertCleansUpTo(0);
    }

    @Test
    void protectedHistoryIsDeletedAtOnce() throws IOException {
        create(Map.of("delta.requireCheckpointProtectionBeforeVersion", "4"));
        assertCleansUpTo(4);
    }

    private void assertCleansUpTo(long earliest) throws IOException {
        afterCommit();
        assertThat(raw.versions(CHECKPOINT)).contains(10L);
        assertThat(raw.open().earliestCommit()).isEqualTo(earliest);
    }
}
