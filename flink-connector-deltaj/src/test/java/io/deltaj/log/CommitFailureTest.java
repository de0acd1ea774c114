package io.deltaj.log;

import static io.deltaj.log.LogOnlyTable.commit;
import static io.deltaj.log.LogOnlyTable.definition;
import static io.deltaj.log.LogOnlyTable.file;
import static io.deltaj.testing.FaultyStorage.failOnce;
import static io.deltaj.testing.FaultyStorage.once;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.conflict.ConcurrentWriteException;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

class CommitFailureTest extends TransactionTestBase {
    private static final String NEXT = "00002.json";

    private final FaultyStorage storage = new FaultyStorage();
    private LogOnlyTable direct;
    private LogOnlyTable faulty;

    @BeforeEach
    void createTable() {
        direct = create(Map.of("delta.checkpointInterval", "4"));
        direct.commit(file("first", "Oslo"));
        faulty = open(storage.path(folder));
    }

    @Test
    void entryStoredButAnsweredWithAnErrorIsRecognised() {
        storage.after(failOnce(Op.PUT_IF_ABSENT, NEXT));

        assertCommittedOnce(faulty.commit(file("a", "Oslo")));
    }

    @Test
    void alreadyExistsForTheOwnWriteIsRecognised() {
        storage.after(
                once(
                        Op.PUT_IF_ABSENT,
                        NEXT,
                        call -> {
                            throw new FileAlreadyExistsException(call.path());
                        }));

        assertCommittedOnce(faulty.commit(file("a", "Oslo")));
    }

    @Test
    void putThatFailedWithoutEffectIsRepeated() {
        storage.before(failOnce(Op.PUT_IF_ABSENT, NEXT));

        assertCommittedOnce(faulty.commit(file("a", "Oslo")));
    }

    @Test
    void delayedPutThatLandsAfterTheReadBackIsOneCopy() {
        Path inFlight = folder.resolve("in-flight");
        AtomicInteger puts = new AtomicInteger();
        storage.after(
                once(
                        Op.PUT_IF_ABSENT,
                        NEXT,
                        call -> {
                            Files.move(entry(2), inFlight);
                            throw new IOException("timeout");
                        }));
        storage.before(
                call -> {
                    if (call.is(Op.PUT_IF_ABSENT, NEXT) && puts.incrementAndGet() == 2) {
                        Files.move(inFlight, entry(2));
                    }
                });

        assertCommittedOnce(faulty.commit(file("a", "Oslo")));
        assertThat(puts).hasValue(2);
    }

    @Test
    void errorThatHidesALostRaceIsALostRace() {
        Transaction transaction = faulty.begin();
        direct.commit(file("winner", "Oslo"));
        storage.before(failOnce(Op.PUT_IF_ABSENT, NEXT));

        assertThat(commit(transaction, file("a", "Oslo"))).isEqualTo(3);
    }

    @Test
    void storeThatKeepsFailingLeavesTheCommitInDoubt() {
        Transaction transaction = faulty.begin();
        storage.after(
                call -> {
                    if (call.path().endsWith(NEXT)) {
                        throw new IOException("connection reset");
                    }
                });

        assertThatThrownBy(() -> commit(transaction, file("a", "Oslo")))
                .isInstanceOf(CommitInDoubtException.class)
                .hasMessageContainingAll(
                        "connection reset", direct.log().getCommitInfoAt(2).txnId());
    }

    @Test
    void idleWriterNeverCommitsIntoACleanedUpGap() throws IOException {
        Transaction append = faulty.begin();
        Transaction delete = faulty.begin();
        for (int version = 2; version <= 5; version++) {
            direct.commit(file("v" + version, "Oslo"));
            direct.log().awaitMaintenance();
        }
        for (int version = 0; version < 4; version++) {
            Files.delete(entry(version));
        }

        assertThatThrownBy(() -> commit(delete, file("first", "Oslo").remove(1, true)))
                .isInstanceOf(ConcurrentWriteException.class)
                .hasMessageContaining("cleaned up");
        assertThat(commit(append, file("late", "Oslo"))).isEqualTo(6);
        assertThat(entry(2)).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, 0, 1, 2})
    void tableThatWasDeletedOrMadeAnewIsNoticed(int newVersion) throws IOException {
        Transaction transaction = faulty.begin();
        awaitMaintenance();
        Files.move(folder.resolve("_delta_log"), folder.resolve("deleted"));
        LogOnlyTable recreated = open(folder);
        for (int version = 0; version <= newVersion; version++) {
            recreated.commit(version == 0 ? definition(Map.of()) : file("v" + version, "Oslo"));
        }

        assertThatThrownBy(() -> commit(transaction, file("a", "Oslo")))
                .isInstanceOf(TableReplacedException.class);
        assertThat(entry(newVersion + 1)).doesNotExist();
    }

    private void assertCommittedOnce(long version) {
        assertThat(version).isEqualTo(2).isEqualTo(direct.latest().getVersion());
        assertThat(direct.paths()).containsExactly("a", "first");
    }

    private Path entry(int version) {
        return folder.resolve("_delta_log/%020d.json".formatted(version));
    }
}
