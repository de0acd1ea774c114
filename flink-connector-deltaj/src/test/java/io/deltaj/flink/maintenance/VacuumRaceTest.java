package io.deltaj.flink.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.deltaj.flink.maintenance.vacuum.VacuumResult;
import io.deltaj.flink.maintenance.vacuum.VacuumResult.Held;
import io.deltaj.flink.offset.ConsumerStore;
import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.offset.StoredOffset;
import io.deltaj.log.DeltaLog;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.RawLog;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.util.concurrent.locks.LockSupport;

/** What happens to a table while it is being vacuumed. */
class VacuumRaceTest extends VacuumFixture {
    @Test
    void restoreThatCommitsDuringTheListingKeepsItsFiles() throws IOException {
        createHistory();
        FaultyStorage storage =
                new FaultyStorage()
                        .after(
                                FaultyStorage.once(
                                        Op.LIST, "p=1", call -> table.restoreToVersion(1)));

        assertThat(DeltaMaintenance.forTable(storage.path(root)).vacuum().run().files())
                .containsExactly("_change_data/early");
        assertThat(root.resolve("p=1/early")).exists();
    }

    @Test
    void restoreIsRefusedWhileFilesAreBeingDeleted() throws IOException {
        createHistory();
        FaultyStorage storage =
                new FaultyStorage()
                        .before(
                                FaultyStorage.once(
                                        Op.DELETE,
                                        "p=1/early",
                                        call ->
                                                assertThatThrownBy(() -> table.restoreToVersion(1))
                                                        .hasMessageContaining(
                                                                "vacuum that started in version"
                                                                        + " 4")));

        assertThat(DeltaMaintenance.forTable(storage.path(root)).vacuum().run().files())
                .contains("p=1/early");
    }

    @Test
    void failedDeletionEndsAsFailedAndTheNextRunFinishes() throws IOException {
        createHistory();
        FaultyStorage storage =
                new FaultyStorage().before(FaultyStorage.failOnce(Op.DELETE, "p=1/early"));
        DeltaMaintenance faulty = DeltaMaintenance.forTable(storage.path(root));

        assertThatThrownBy(faulty.vacuum()::run).hasMessageContaining("run the vacuum again");
        assertThat(raw.open().getCommitInfoAt(5).operationParameters())
                .containsEntry("status", "FAILED");
        assertThat(table.lastMaintenance()).isEmpty();
        assertThat(faulty.vacuum().run().files()).contains("p=1/early");
    }

    @Test
    void anotherVacuumsEndAdmitsOnlyRestoresThatThisOneRetains() throws IOException {
        createHistory();
        FaultyStorage.Hook restores =
                call -> {
                    table.vacuum().retain(OLD).run();
                    assertThatThrownBy(() -> table.restoreToVersion(1))
                            .hasMessageContaining("vacuum that started in version 4");
                    table.restoreToVersion(2);
                };
        FaultyStorage storage =
                new FaultyStorage().before(FaultyStorage.once(Op.DELETE, "p=1/early", restores));

        DeltaMaintenance.forTable(storage.path(root)).vacuum().run();

        assertThat(RawLog.paths(raw.open().update()))
                .containsExactlyInAnyOrder("p=2/live", "p=2/recent")
                .allMatch(path -> Files.exists(root.resolve(path)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void consumerThatRegistersOrIsSetBackDuringTheListingKeepsItsFiles(boolean setBack)
            throws IOException {
        createHistory();
        DeltaLog log = raw.open();
        String id = log.update().getMetadata().id();
        ConsumerStore consumers = new ConsumerStore(log.storage(), log.root());
        if (setBack) {
            consumers.write("late", new StoredOffset(id, ReadCursor.commit(4)));
        }
        FaultyStorage.Hook register =
                call -> consumers.write("late", new StoredOffset(id, ReadCursor.snapshot(1)));
        FaultyStorage storage =
                new FaultyStorage().after(FaultyStorage.once(Op.LIST, "p=1", register));

        VacuumResult result = DeltaMaintenance.forTable(storage.path(root)).vacuum().run();

        assertThat(result.held()).containsExactly(new Held("late", 2, 10));
        assertThat(root.resolve("p=1/early")).exists();
    }

    @Test
    void cancelledVacuumEndsSoThatRestoreNeedNotWait() throws IOException {
        createHistory();
        Thread caller = Thread.currentThread();
        FaultyStorage.Hook cancel =
                call -> {
                    caller.interrupt();
                    // Until the vacuum stops its workers.
                    while (!Thread.currentThread().isInterrupted()) {
                        LockSupport.park();
                    }
                };
        FaultyStorage storage =
                new FaultyStorage().before(FaultyStorage.once(Op.DELETE, "p=1/early", cancel));

        Throwable failure =
                catchThrowable(DeltaMaintenance.forTable(storage.path(root)).vacuum()::run);

        assertThat(Thread.interrupted()).isTrue();
        assertThat(failure).hasMessageContaining("interrupted");
        assertThat(table.restoreToVersion(2).filesRestored()).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"START", "END"})
    void vacuumCancelledDuringItsOwnCommitEndsToo(String commit) throws IOException {
        createHistory();
        FaultyStorage.Hook cancel =
                call -> {
                    Thread.currentThread().interrupt();
                    throw new InterruptedIOException();
                };
        // As on a local disk, an interrupted thread cannot read the commit back.
        FaultyStorage storage =
                new FaultyStorage()
                        .before(
                                call -> {
                                    if (Thread.currentThread().isInterrupted()) {
                                        throw new InterruptedIOException();
                                    }
                                });
        if (commit.equals("START")) {
            storage.after(FaultyStorage.once(Op.PUT_IF_ABSENT, "04.json", cancel));
        } else {
            storage.before(FaultyStorage.once(Op.PUT_IF_ABSENT, "05.json", cancel));
        }

        Throwable failure =
                catchThrowable(DeltaMaintenance.forTable(storage.path(root)).vacuum()::run);

        assertThat(Thread.interrupted()).isTrue();
        assertThat(failure).isNotNull();
        assertThat(table.restoreToVersion(2).filesRestored()).isOne();
    }
}
