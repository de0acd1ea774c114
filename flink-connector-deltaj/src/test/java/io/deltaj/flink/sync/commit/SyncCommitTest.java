package io.deltaj.flink.sync.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.sink.committable.CommitWatermark;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.flink.sync.step.Step;
import io.deltaj.log.history.History;
import io.deltaj.testing.Await;
import io.deltaj.testing.AwaitBackgroundWork;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.OtherEngine;
import io.deltaj.testing.SyncDriver.Checkpoint;
import io.deltaj.testing.TestTables;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the aggregator and the committer make of the steps while nothing fails over. */
class SyncCommitTest extends ShopFixture {
    @Test
    void onlyTablesThatChangedAreCommittedOrRead() throws Exception {
        Run run = start().write(row("a", 1), row("b", 1));
        run.checkpoint();
        long idle = version("b");
        AwaitBackgroundWork.logUpkeep();
        store.takeCalls();

        run.write(row("a", 2)).barrier();
        assertThat(table("a").ids()).containsExactly(1);
        for (int i = 0; i < 100; i++) {
            run.checkpoint();
        }

        assertThat(table("a").ids()).containsExactly(1, 2);
        assertThat(version("a")).isEqualTo(idle + 1);
        assertThat(store.takeCalls())
                .isNotEmpty()
                .noneMatch(call -> call.path().contains("shop.db/b"));
    }

    @Test
    void anIdleTableCostsAFewDozenBytesOfState() throws Exception {
        Run run = start();
        int empty = run.barrier().aggregator().length;
        for (int i = 0; i < 1000; i++) {
            run.commits.add(
                    List.of(
                            new Step.Alter(
                                    new TableName("shop", "table" + i),
                                    UUID.randomUUID().toString(),
                                    0,
                                    1,
                                    new Alteration.Truncate(null))));
        }

        assertThat((run.barrier().aggregator().length - empty) / 1000).isLessThan(64);
    }

    @Test
    void temporaryTablesLeaveTheStateOnceTheyAreDeleted() throws Exception {
        Run run = start().write(row("a", 1), row("marked", 1), drop("marked"));
        int before = run.barrier().aggregator().length;
        for (int i = 0; i < SyncAggregator.DROPS_PER_SWEEP; i++) {
            run.commits.add(
                    List.of(
                            new Step.Alter(
                                    new TableName("shop", "deleted" + i),
                                    "id",
                                    0,
                                    1,
                                    new Alteration.Drop())));
        }
        assertThat(run.barrier().aggregator()).hasSizeGreaterThan(before);

        assertThat(run.write(row("a", 2)).barrier().aggregator()).hasSize(before);
    }

    @Test
    void twentyNewColumnsAmongTheRowsMakeTwoCommits() throws Exception {
        Run run = start().write(wide(0, 0));
        run.checkpoint();
        long before = version("a");

        for (int columns = 1; columns <= 20; columns++) {
            run.write(wide(columns % 4, columns));
        }
        run.checkpoint();

        assertThat(version("a")).isEqualTo(before + 2);
        assertThat(table("a").rows())
                .containsExactlyInAnyOrder(
                        expected(1, 17), expected(2, 18), expected(3, 19), expected(0, 20));
    }

    /** Returns a keyed row with this many more columns, which all hold that number. */
    private static SyncEvent wide(int id, int columns) {
        String names =
                IntStream.range(0, columns)
                        .mapToObj(i -> ", c" + i + " INT")
                        .collect(Collectors.joining());
        Object[] values =
                IntStream.rangeClosed(0, columns).mapToObj(i -> i == 0 ? id : columns).toArray();
        return SyncEvent.row(
                source("a"),
                SourceSchema.of(TestTables.rowType("id INT NOT NULL" + names), "id"),
                TestTables.row(values));
    }

    private static Row expected(int id, int columns) {
        return Row.of(
                IntStream.rangeClosed(0, 20)
                        .mapToObj(i -> i > columns ? null : Integer.valueOf(i == 0 ? id : columns))
                        .toArray());
    }

    @Test
    void differentTablesAreCommittedAtTheSameTime() throws Exception {
        Run run = start().write(row("a", 1), row("b", 1), row("c", 1));
        run.barrier();
        Set<String> waiting = ConcurrentHashMap.newKeySet();
        store.before(
                call -> {
                    if (call.is(Op.PUT_IF_ABSENT, ".json")) {
                        waiting.add(call.path());
                        Await.until("all three are being committed", () -> waiting.size() >= 3);
                    }
                });

        run.commits.complete();

        assertThat(List.of("a", "b", "c")).allMatch(name -> table(name).ids().equals(List.of(1)));
    }

    @Test
    void tablesThatTheCacheHasNoRoomForAreStillCompacted() throws Exception {
        Run run = start("sink.auto-compact", "true");
        List<String> names = List.of("a", "b", "c", "d", "e", "f");
        for (int id = 0; id < 8; id++) {
            for (String name : names) {
                run.write(row(name, id));
            }
            run.checkpoint();
        }

        Await.untilAsserted(
                () -> assertThat(names).allMatch(name -> table(name).files().size() == 1));
        assertThat(names)
                .allMatch(name -> table(name).ids().equals(List.of(0, 1, 2, 3, 4, 5, 6, 7)));
    }

    @Test
    void oneTableThatRefusesItsCommitFailsWithItsOwnError() throws Exception {
        Run run = start().write(row("a", 1), row("b", 1));
        run.barrier();
        delete("b");

        assertThatThrownBy(run.commits::complete)
                .hasMessageContainingAll("shop.b", "now there is none", "sink.on-stale-state");
    }

    @Test
    void entryThatWasStoredDespiteAnErrorIsRecognised() throws Exception {
        Run run = start().write(row("a", 1));
        run.checkpoint();
        long before = version("a");
        run.write(truncate("a"), row("a", 2)).barrier();
        store.after(FaultyStorage.failOnce(Op.PUT_IF_ABSENT, ".json"));

        run.commits.complete();

        assertThat(table("a").ids()).containsExactly(2);
        assertThat(version("a")).isEqualTo(before + 2);
    }

    @Test
    void delayedFirstAttemptThatLandsAfterTheRetrysCheckIsTheOneCopy() throws Exception {
        Checkpoint pending = start().write(row("a", 1), truncate("a"), row("a", 2)).barrier();
        long before = version("a");
        store.before(
                FaultyStorage.once(
                        Op.PUT_IF_ABSENT, ".json", call -> start().commits.restore(pending)));

        start().restore(pending);

        assertThat(table("a").ids()).containsExactly(2);
        assertThat(version("a")).isEqualTo(before + 3);
    }

    @Test
    void idleSinkCommitsTheNewestVersionAfterTheLogWasCleanedUp() throws Exception {
        Run run = start().write(row("a", 1));
        run.checkpoint();
        OtherEngine.cleanUpLog(folder("a"));
        long newest = version("a");

        run.write(row("a", 2)).checkpoint();

        assertThat(version("a")).isEqualTo(newest + 1);
        assertThat(table("a").ids()).containsExactly(1, 2);
    }

    @Test
    void onlyATablesLastCommitOfACheckpointRecordsTheWatermark() throws Exception {
        CommitWatermark noon = new CommitWatermark(43_200_000, CommitWatermark.Scale.INSTANT);
        Run run = start().write(row("a", 1), truncate("a"), row("a", 2));
        run.commits.advance(noon);
        run.restore(run.checkpoint());

        run.write(row("a", 3)).checkpoint();

        try (var commits = History.upTo(table("a").snapshot().state())) {
            assertThat(Stream.generate(() -> CommitWatermark.in(commits.next().info())).limit(4))
                    .containsExactly(noon, noon, null, null);
        }
    }

    @Test
    void endOfInputFinishesDropsOfThisAndOfEarlierCheckpoints() throws Exception {
        Run run = start().write(row("a", 1), row("b", 1), row("c", 1), drop("a"), drop("c"));
        run.barrier();

        run.write(drop("b"), row("c", 2)).endInput();

        assertThat(folder("a")).doesNotExist();
        assertThat(folder("b")).doesNotExist();
        assertThat(table("c").ids()).containsExactly(2);
    }

    @Test
    void tableIsNotDeletedUnderACommitterThatStillWaitsForTheAnswerToItsDrop() throws Exception {
        Run run = start().write(row("a", 1));
        run.checkpoint();
        run.write(drop("a")).barrier();
        store.after(
                FaultyStorage.once(
                        Op.PUT_IF_ABSENT,
                        ".json",
                        call -> {
                            run.flush(false);
                            throw new IOException("The answer timed out");
                        }));

        run.commits.complete();
        run.checkpoint();

        assertThat(folder("a")).doesNotExist();
    }

    @Test
    void writerSeesItsAlterationAlthoughAnotherJobHasAlteredTheTableSince() throws Exception {
        Run run = start().write(row("a", 1), truncate("a"));
        run.checkpoint();
        start().write(truncate("a")).checkpoint();
        run.barrier();

        assertThat(run.isSettled()).isTrue();
    }

    @Test
    void anotherJobsAlterationIsNotTakenForTheWritersOwn() throws Exception {
        Run run = start().write(row("a", 1), truncate("a"));
        run.barrier();
        start().write(truncate("a")).checkpoint();
        run.barrier();

        assertThat(run.isSettled()).isFalse();
    }

    /** Flink's default checkpoint storage takes 5 MB from a subtask. */
    @Test
    void threeThousandChangedTablesOfNineColumnsFitInFiveMegabytes() throws Exception {
        Checkpoint pending = start().write(wide(1, 8)).barrier();

        assertThat(pending.pending().get(0).get(0)).hasSizeLessThan((5 << 20) / 3000);
    }
}
