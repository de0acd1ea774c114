package io.deltaj.flink.sync.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.common.ParallelWork;
import io.deltaj.flink.sync.event.SourceSchema;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.SyncDriver.Checkpoint;
import io.deltaj.testing.TestTables;

import org.apache.flink.runtime.throwable.ThrowableClassifier;
import org.apache.flink.runtime.throwable.ThrowableType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

import java.util.List;

/** Jobs without checkpoints, which fail over around their commits. */
class OnlyRunTest extends ShopFixture {
    private static final SyncEvent[] THREE_COMMITS = {row("a", 1), truncate("a"), row("a", 2)};

    @Test
    void finishedTablesAreNotWrittenAgainAndTheOthersAre() throws Exception {
        Run run = start(false).write(THREE_COMMITS);
        run.endInput();
        long finished = version("a");

        run.failOver().write(THREE_COMMITS).write(row("b", 1)).endInput();

        assertThat(version("a")).isEqualTo(finished);
        assertThat(table("a").ids()).containsExactly(2);
        assertThat(table("b").ids()).containsExactly(1);
    }

    @Test
    void newColumnsAloneDoNotStopASecondAttempt() throws Exception {
        SyncEvent[] events = {
            row("a", 1),
            SyncEvent.row(
                    source("a"),
                    SourceSchema.of(TestTables.rowType("id INT, n INT")),
                    TestTables.row(2, 5))
        };
        Run run = start(false).write(events).flush(true);
        run.commits.lastBarrier();
        run.commits.completeOnly(1);
        assertThat(table("a").rowType().getFieldNames()).containsExactly("id", "n");

        run.failOver().write(events).endInput();

        assertThat(table("a").rows()).containsExactlyInAnyOrder(Row.of(1, null), Row.of(2, 5));
    }

    @Test
    void committerThatFailsAloneGoesOnWithTheSameSteps() throws Exception {
        Run run = start(false).write(THREE_COMMITS).flush(true);
        Checkpoint sent = run.commits.lastBarrier();
        long before = version("a");
        run.commits.completeOnly(2);

        run.failOver().commits.resend(sent);

        assertThat(table("a").ids()).containsExactly(2);
        assertThat(version("a")).isEqualTo(before + 3);
    }

    @Test
    void otherStepsForAPartlyCommittedTableEndTheJob() throws Exception {
        Run run = start(false).write(THREE_COMMITS).flush(true);
        run.commits.lastBarrier();
        run.commits.completeOnly(1);

        run.failOver().write(THREE_COMMITS);

        assertThatThrownBy(run::endInput)
                .hasMessageContainingAll("shop.db/a", "only a part", "RESTORE")
                .matches(
                        error ->
                                ThrowableClassifier.getThrowableType(error)
                                        == ThrowableType.NonRecoverableError);
        assertThat(table("a").ids()).containsExactly(1);
    }

    @Test
    void threeJobsThatCreateOneTableAtOnceAllWrite() throws Exception {
        List<Run> jobs = List.of(start(false), start(false), start(false));

        ParallelWork.forEach(
                List.of(0, 1, 2), 3, "job", id -> jobs.get(id).write(row("a", id)).endInput());

        assertThat(table("a").ids()).containsExactly(0, 1, 2);
    }

    @Test
    void savepointIsRefused() throws Exception {
        Checkpoint unaligned = start(false).write(row("a", 1)).barrier();

        assertThatThrownBy(() -> start().restore(unaligned))
                .hasMessageContaining("job without checkpointing");
    }

    @Test
    void streamingStateIsFinishedExactlyOnce() throws Exception {
        Checkpoint pending = start().write(THREE_COMMITS).barrier();
        Run run = start(false);

        run.restore(pending).write(row("a", 3)).endInput();
        run.restore(pending).write(row("a", 3)).endInput();

        assertThat(table("a").ids()).containsExactly(2, 3);
    }

    @Test
    void dropThatWasCommittedBeforeAFailoverIsFinished() throws Exception {
        start().write(row("a", 1)).checkpoint();
        Run run = start(false).write(drop("a"));
        store.after(crashAt(FaultyStorage.Op.PUT_IF_ABSENT, ".json"));
        assertThatThrownBy(run::endInput).isInstanceOf(Crash.class);

        run.failOver().write(drop("a")).endInput();

        assertThat(folder("a")).doesNotExist();
    }
}
