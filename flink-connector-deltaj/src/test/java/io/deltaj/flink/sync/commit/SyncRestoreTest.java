package io.deltaj.flink.sync.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.Folders;
import io.deltaj.testing.OtherEngine;
import io.deltaj.testing.SyncDriver.Checkpoint;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

class SyncRestoreTest extends ShopFixture {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3})
    void crashAfterAnyCommitOfACheckpointLeavesEachCommitOnce(int made) throws Exception {
        Run crashed = start().write(row("a", 1), truncate("a"), row("a", 2), row("b", 1));
        Checkpoint pending = crashed.barrier();
        long before = version("a");
        crashed.commits.completeOnly(made);

        start().restore(pending).restore(pending).write(row("a", 3)).checkpoint();

        assertThat(table("a").ids()).containsExactly(2, 3);
        assertThat(table("b").ids()).containsExactly(1);
        assertThat(version("a")).isEqualTo(before + 4);
    }

    @Test
    void newJobWithoutStateAndASecondSinkOnTheSameTableCommitTheirOwnRows() throws Exception {
        Run one = start().write(row("a", 1));
        Checkpoint committed = one.checkpoint();
        Run other = start().write(row("a", 2));
        Checkpoint pending = other.barrier();

        one.restore(committed);
        other.restore(pending);

        assertThat(table("a").ids()).containsExactly(1, 2);
    }

    @Test
    void failedUploadAtTheBarrierFailsTheCheckpointAndTheRetryWritesEveryRow() throws Exception {
        Run run = start().write(row("a", 1));
        Checkpoint last = run.checkpoint();
        SyncEvent[] next = {row("a", 2), row("b", 2)};
        store.before(FaultyStorage.failOnce(Op.FINISH, "shop.db/b/"));

        assertThatThrownBy(() -> run.write(next).barrier())
                .hasStackTraceContaining("Injected fault");
        run.restore(last).write(next).checkpoint();

        assertThat(table("a").ids()).containsExactly(1, 2);
        assertThat(table("b").ids()).containsExactly(2);
    }

    @Test
    void stateAndTransactionsDoNotGrowThroughRestores() throws Exception {
        Run run = start();
        run.restore(run.checkpoint());
        Checkpoint first = run.write(row("a", 0), truncate("a")).checkpoint();
        int transactions = table("a").snapshot().transactions().size();

        Checkpoint last = first;
        for (int i = 1; i < 4; i++) {
            last = start().restore(last).write(truncate("a"), row("a", i)).checkpoint();
        }

        assertThat(last.aggregator()).hasSameSizeAs(first.aggregator());
        assertThat(table("a").snapshot().transactions()).hasSize(transactions);
        assertThat(table("a").ids()).containsExactly(3);
    }

    @Test
    void olderSavepointIsRefusedUntilToldToContinue() throws Exception {
        Run run = start().write(row("a", 1), row("b", 1), truncate("b"));
        Checkpoint older = run.checkpoint();
        run.write(row("b", 2)).checkpoint();

        assertThatThrownBy(() -> start().restore(older))
                .hasMessageContainingAll("shop.db/b", "is ahead", "sink.on-stale-state");

        Run next = continuing().restore(older).write(row("a", 3), row("b", 3));
        start().restore(next.barrier());
        assertThat(table("a").ids()).containsExactly(1, 3);
        assertThat(table("b").ids()).containsExactly(2, 3);
    }

    @Test
    void tableThatOnlyALaterRunHasWrittenIsRefusedBeforeTheCheckpoint() throws Exception {
        Run run = start().write(row("a", 1));
        Checkpoint older = run.checkpoint();
        run.write(row("later", 1)).checkpoint();

        Run stale = start().restore(older).write(row("later", 1));
        assertThatThrownBy(stale::barrier)
                .hasMessageContainingAll("shop.db/later", "is ahead", "sink.on-stale-state");

        Run next = continuing().restore(older).write(row("a", 2), row("later", 2));
        start().restore(next.barrier()).write(row("later", 3)).checkpoint();
        assertThat(table("a").ids()).containsExactly(1, 2);
        assertThat(table("later").ids()).containsExactly(1, 2, 3);
    }

    @Test
    void secondJobFromOneSavepointFailsAndKeepsItsStepsForAContinuation() throws Exception {
        Checkpoint shared = start().write(row("a", 1)).checkpoint();
        Run first = start().restore(shared);
        Run second = start().restore(shared);
        first.write(row("a", 2)).checkpoint();
        Checkpoint lost = second.write(truncate("a"), row("a", 3)).barrier();

        assertThatThrownBy(second.commits::complete).hasMessageContaining("two jobs");
        assertThat(table("a").ids()).containsExactly(1, 2);

        continuing().restore(lost).restore(lost);
        assertThat(table("a").ids()).containsExactly(3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void tableThatSomeoneElseDeletedIsRefusedUntilToldToContinue(boolean replaced)
            throws Exception {
        Checkpoint pending = start().write(row("a", 1), row("b", 1)).barrier();
        delete("a");
        if (replaced) {
            start().write(row("a", 7)).checkpoint();
        }

        assertThatThrownBy(() -> start().restore(pending))
                .hasMessageContainingAll("shop.a", "is not the table", "sink.on-stale-state");

        continuing().restore(pending).write(row("a", 2)).checkpoint();
        assertThat(table("a").ids()).isEqualTo(replaced ? List.of(2, 7) : List.of(2));
        assertThat(table("b").ids()).containsExactly(1);
    }

    @Test
    void droppedTablesAreAllNamedAndStartAnewWhileTheOthersAreStillChecked() throws Exception {
        Run run = start().write(row("a", 1), row("b+", 1), row("c", 1), row("d", 1));
        Checkpoint older = run.checkpoint();
        Checkpoint saved = run.write(row("a", 2), row("c", 2), row("d", 2)).checkpoint();
        delete("a");
        delete("b+");
        String[] both = {"sync.dropped-tables", "shop.a, shop.b\\+"};

        assertThatThrownBy(() -> start().restore(saved))
                .hasMessageContaining("'%s' = '%s'", both[0], both[1]);
        assertThatThrownBy(() -> start(both[0], "shop.a").restore(saved))
                .hasMessageContaining("shop.b+ is not the table");
        assertThatThrownBy(() -> start(both).restore(older))
                .hasMessageContainingAll("is ahead", "shop.c, shop.d");

        Run anew = start(both).restore(saved).write(row("a", 3));
        Checkpoint next = anew.restore(saved).write(row("a", 3), row("c", 3)).barrier();
        start().restore(next);
        assertThat(table("a").ids()).containsExactly(3);
        assertThat(table("c").ids()).containsExactly(1, 2, 3);
        assertThatThrownBy(() -> start(both).restore(saved)).hasMessageContaining("is ahead");
    }

    @Test
    void vacuumedPendingFilesAreNamedAndCompactedOnesAreNoError() throws Exception {
        Run run = start().write(row("a", 1));
        Checkpoint committed = run.checkpoint();
        OtherEngine.compactAndVacuum(folder("a"));
        Set<String> before = Folders.sizes(folder("a")).keySet();

        Checkpoint pending = run.restore(committed).write(row("a", 2)).barrier();
        String file =
                Folders.sizes(folder("a")).keySet().stream()
                        .filter(name -> !before.contains(name) && name.endsWith(".parquet"))
                        .findFirst()
                        .orElseThrow();
        Files.delete(folder("a").resolve(file));

        assertThatThrownBy(() -> run.restore(pending)).hasMessageContainingAll("vacuum", file);
    }

    @Test
    void truncateThatLeftNoTraceIsUndecidableOnceTheLogIsGone() throws Exception {
        Run run = start().write(row("a", 1));
        run.checkpoint();
        Checkpoint committed = run.write(truncate("a")).checkpoint();
        table("a").append(Row.of(2));
        table("a")
                .alter(
                        now ->
                                now.withProperty(
                                        "delta.setTransactionRetentionDuration",
                                        "interval 0 seconds"));

        start().restore(committed);
        OtherEngine.cleanUpLog(folder("a"));

        assertThatThrownBy(() -> start().restore(committed))
                .hasMessageContaining("no longer shows whether");
        assertThat(table("a").ids()).containsExactly(2);
    }

    @Test
    void alterationThatNoCommitterHasEndsTheWaitWithAnError() throws Exception {
        Checkpoint whole = start().write(row("a", 1), truncate("a")).barrier();
        Checkpoint withoutCommitter = new Checkpoint(whole.id(), whole.aggregator(), List.of());

        assertThatThrownBy(() -> start().restore(withoutCommitter))
                .hasMessageContainingAll("shop.db/a", "no committer is making it");
    }

    @Test
    void aggregatorWaitsForAsLongAsACommitterIsBusy() throws Exception {
        Run run = start().write(row("a", 1), truncate("a"), row("a", 2));
        SyncState state = SyncState.FORMAT.deserialize(1, run.barrier().aggregator());
        AtomicInteger looks = new AtomicInteger();
        BooleanSupplier busy =
                () -> {
                    if (looks.incrementAndGet() == 3) {
                        assertThatCode(run.commits::complete).doesNotThrowAnyException();
                    }
                    return true;
                };

        new SyncAggregator(run.spec, true, "unused")
                .restore(state, new CommitterWatch(busy, Duration.ZERO));

        assertThat(looks).hasValue(3);
        assertThat(table("a").ids()).containsExactly(2);
    }

    @Test
    void restoreFinishesADropAndForgetsTheTable() throws Exception {
        Run run = start();
        Checkpoint empty = run.barrier();
        Checkpoint pending = run.write(row("a", 1), drop("a")).barrier();

        run.restore(pending).restore(pending);

        assertThat(folder("a")).doesNotExist();
        assertThat(run.barrier().aggregator()).hasSameSizeAs(empty.aggregator());
    }

    @Test
    void commitsFromBeforeADropLeaveTheNextTableOfThatNameAlone() throws Exception {
        Run run = start();
        run.write(row("a", 1)).barrier();
        Checkpoint both = run.write(drop("a")).checkpoint();
        run.flush(false).barrier();
        assertThat(folder("a")).doesNotExist();
        run.write(row("a", 2)).barrier();
        String id = table("a").snapshot().getMetadata().id();

        run.restore(both).write(row("a", 2)).checkpoint();

        assertThat(table("a").ids()).containsExactly(2);
        assertThat(table("a").snapshot().getMetadata().id()).isEqualTo(id);
    }

    @ParameterizedTest
    @ValueSource(strings = {".parquet", "00.json", "01.json"})
    void dropThatCrashedAfterDeletingAnyFileIsFinished(String file) throws Exception {
        Checkpoint pending = start().write(row("a", 1), drop("a")).barrier();
        store.after(crashAt(Op.DELETE, file));
        assertThatThrownBy(() -> start().restore(pending)).isInstanceOf(Crash.class);

        start().restore(pending);

        assertThat(folder("a")).doesNotExist();
    }

    /** After a rescale, the table's next commits and its drop may go to another committer. */
    @Test
    void committerLetsGoOfATableOnceItHasMadeItsRestoredCommits() throws Exception {
        Checkpoint pending = start().write(row("a", 1)).barrier();

        Run restored = start().restore(pending);

        assertThat(table("a").ids()).containsExactly(1);
        assertThat(restored.commits.openTables()).isZero();
    }
}
