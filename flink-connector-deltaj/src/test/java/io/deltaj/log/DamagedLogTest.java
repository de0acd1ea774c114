package io.deltaj.log;

import static io.deltaj.testing.RawLog.add;
import static io.deltaj.testing.RawLog.paths;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import static java.nio.file.StandardOpenOption.APPEND;

import io.deltaj.common.DeltaException;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.SetTransaction;
import io.deltaj.log.files.JsonLogReader;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.json.Json;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.RawLog;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;

class DamagedLogTest {
    private static final String CHECKPOINT = ".checkpoint.parquet";

    @TempDir Path root;
    private RawLog raw;

    @BeforeEach
    void createTable() {
        raw = new RawLog(root).create().appendUntil(2);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "{\"vers",
                "[]",
                "{\"version\":\"x\"}",
                "{\"version\":-4}",
                "{\"version\":2,\"size\":4}",
                "{\"version\":3}",
                "{\"version\":99}",
                "{\"version\":4,\"parts\":3}"
            })
    void lastCheckpointIsOnlyAHint(String content) throws IOException {
        raw.checkpoint().appendUntil(4).checkpoint().appendUntil(5).delete(0, 3);
        Files.writeString(raw.file("_last_checkpoint"), content);
        assertThat(raw.open().update().getAllFiles()).hasSize(5);

        Files.delete(raw.file("_last_checkpoint"));
        assertThat(raw.open().update().getAllFiles()).hasSize(5);
    }

    @Test
    void strayFilesAndIncompleteCheckpointsAreIgnored() throws IOException {
        raw.checkpoint().appendUntil(4);
        Files.copy(
                raw.file(2, CHECKPOINT), raw.file(4, ".checkpoint.0000000001.0000000002.parquet"));
        Files.copy(
                raw.file(2, CHECKPOINT), raw.file(4, ".checkpoint.0000000003.0000000002.parquet"));
        Files.copy(
                raw.file(2, CHECKPOINT), raw.file(4, ".checkpoint.0000000002.0000000003.parquet"));
        Files.createFile(raw.file(3, CHECKPOINT));
        Files.createDirectory(raw.file(7, ".json"));
        for (String name :
                new String[] {
                    "5.json",
                    "99999999999999999999.json",
                    LogPaths.prefix(5) + ".json.tmp",
                    "." + LogPaths.prefix(5) + ".json.crc",
                    "notes.txt"
                }) {
            Files.writeString(raw.file(name), "junk");
        }

        assertThat(paths(raw.open().update())).containsExactly("f1", "f2", "f3", "f4");
        assertThat(raw.open().getChanges(0, true).toList()).hasSize(5);
    }

    @Test
    void gapIsAnErrorThatNamesTheVersion() throws IOException {
        raw.delete(1, 1);
        assertThatThrownBy(raw.open()::update)
                .hasMessageContainingAll(root.toString(), "Version 1 ", "gap");
        raw.delete(0, 0);
        assertThatThrownBy(raw.open()::update).hasMessageContaining("Version 0 ");
    }

    @Test
    void commitCutInsideALineIsAnErrorWithItsName() throws IOException {
        byte[] whole = Files.readAllBytes(raw.file(1, ".json"));
        for (int length = 0; length < whole.length - 1; length++) {
            if (length == 0 || (whole[length] != '\n' && whole[length - 1] != '\n')) {
                Files.write(raw.file(1, ".json"), Arrays.copyOf(whole, length));
                assertThatThrownBy(raw.open()::update)
                        .isInstanceOf(DeltaException.class)
                        .hasMessageContainingAll(root.toString(), LogPaths.prefix(1) + ".json");
            }
        }
    }

    @Test
    void commitCutBetweenLinesIsCaughtByTheChecksum() throws IOException {
        DeltaLog log = raw.commit(add("a"), add("b")).open();
        log.afterCommit(3);
        log.awaitMaintenance();
        Files.write(raw.file(3, ".json"), Files.readAllLines(raw.file(3, ".json")).subList(0, 2));

        assertThatThrownBy(() -> raw.open().update().getAllFiles())
                .hasMessageContainingAll(LogPaths.prefix(3) + ".crc", "3 files", "4 files");
    }

    @Test
    void checksumOfAnotherCommitOrGarbledIsIgnored() throws IOException {
        DeltaLog log = raw.open();
        log.afterCommit(2);
        log.awaitMaintenance();
        Files.copy(raw.file(2, ".crc"), raw.appendUntil(3).file(3, ".crc"));
        assertThat(log.update().totals().files()).isEqualTo(3);

        Files.writeString(raw.file(3, ".crc"), "{\"numFi");
        assertThat(log.update().getAllFiles()).hasSize(3);
    }

    @Test
    void truncatedCheckpointIsPassedOverOrNamed() throws IOException {
        Path checkpoint = raw.checkpoint().appendUntil(3).file(2, CHECKPOINT);
        Files.write(checkpoint, Arrays.copyOf(Files.readAllBytes(checkpoint), 300));
        assertThat(raw.open().update().getAllFiles()).hasSize(3);

        raw.delete(0, 1);
        assertThatThrownBy(raw.open()::update)
                .hasMessageContainingAll(root.toString(), LogPaths.prefix(2) + CHECKPOINT);
    }

    @Test
    void unknownActionsAndFieldsAreIgnored() throws IOException {
        Files.writeString(
                raw.file(2, ".json"),
                "\r\n"
                        + "{\"hologram\":{\"a\":[1]}}\r\n"
                        + " {\"txn\":null,"
                        + " \"add\":{\"path\":\"g\",\"size\":1,\"aura\":{\"b\":[]},\"tags\":null}}",
                APPEND);
        assertThat(paths(raw.open().update())).containsExactly("f1", "f2", "g");
    }

    @Test
    void longLinesAreReadUpToTheLimit() throws IOException {
        raw.commit(add("long").withStats("x".repeat(5 << 20)), add("after"));
        assertThat(paths(raw.open().update())).containsExactly("after", "f1", "f2", "long");

        try (RandomAccessFile file = new RandomAccessFile(raw.file(3, ".json").toFile(), "rw")) {
            file.setLength(file.length() + Json.MAX_LINE_LENGTH + 1);
        }
        assertThatThrownBy(raw.open()::update).hasMessageContainingAll("line 4", "limit of 64 MB");
        DeltaLog table = raw.open();
        LogDirectory log = new LogDirectory(table.root(), table.storage(), table.commits());
        assertThatThrownBy(
                        JsonLogReader.actionsBackward(
                                        log, log.commit(3).orElseThrow(), ActionKind.FILES)
                                ::next)
                .hasMessageContaining("limit of 64 MB");
    }

    @Test
    void storageFailureNamesTheFileAndTheNextCallRecovers() {
        FaultyStorage storage =
                new FaultyStorage().before(FaultyStorage.failOnce(FaultyStorage.Op.READ, "1.json"));
        DeltaLog log = DeltaLog.forTable(storage.path(root));

        assertThatThrownBy(log::update)
                .hasMessageContaining("1.json")
                .hasCauseInstanceOf(IOException.class);
        assertThat(log.update().getVersion()).isEqualTo(2);
    }

    @Test
    void seededCorruptionsGiveAResultOrAnErrorThatNamesTheTable() throws IOException {
        raw.commit(SetTransaction.of("app", 1), add("f1").remove(System.currentTimeMillis(), true))
                .checkpoint()
                .delete(0, 2);
        raw.commit(
                raw.open().update().getMetadata(),
                raw.open().update().getProtocol(),
                add("g").withStats("{\"numRecords\":1}"),
                add("f2").remove(1, true));
        Random random = new Random(7);
        int refused = 0;
        for (int round = 0; round < 600; round++) {
            Path file = round % 2 == 0 ? raw.file(3, CHECKPOINT) : raw.file(4, ".json");
            byte[] whole = Files.readAllBytes(file);
            byte[] damaged = whole.clone();
            for (int i = random.nextInt(3); i >= 0; i--) {
                damaged[random.nextInt(damaged.length)] =
                        random.nextBoolean()
                                ? (byte) random.nextInt(256)
                                : whole[random.nextInt(whole.length)];
            }
            Files.write(file, damaged);
            try {
                Snapshot snapshot = raw.open().update();
                snapshot.getAllFiles();
                snapshot.tombstones().toList();
            } catch (DeltaException e) {
                assertThat(e).as("round %d", round).hasMessageContaining(root.toString());
                refused++;
            }
            Files.write(file, whole);
        }
        assertThat(refused).isGreaterThan(200);
    }
}
