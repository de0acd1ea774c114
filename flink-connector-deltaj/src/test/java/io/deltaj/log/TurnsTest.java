package io.deltaj.log;

import static io.deltaj.log.LogOnlyTable.WRITE;
import static io.deltaj.log.LogOnlyTable.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.action.AddFile;
import io.deltaj.log.conflict.ConcurrentWriteException;
import io.deltaj.log.replay.TurnRequest;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Call;
import io.deltaj.testing.FaultyStorage.Op;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntPredicate;
import java.util.stream.LongStream;

/** Time passes only when a writer sleeps, or when the test says that an attempt is slow. */
class TurnsTest extends TransactionTestBase {
    private static final Duration SLOW = Duration.ofMillis(600);

    private final FaultyStorage store = new FaultyStorage();
    private final FakeTimer timer = new FakeTimer();
    private LogOnlyTable others;
    private LogOnlyTable ours;

    private static final class FakeTimer implements Turns.Timer {
        private long millis;
        private long alarmAt = Long.MAX_VALUE;
        private Runnable alarm;
        private boolean interrupted;

        @Override
        public long nanos() {
            return Duration.ofMillis(millis).toNanos();
        }

        @Override
        public boolean pause(long length) {
            millis += length;
            if (millis >= alarmAt) {
                alarmAt = Long.MAX_VALUE;
                alarm.run();
            }
            return !interrupted;
        }

        void at(long time, Runnable action) {
            alarmAt = time;
            alarm = action;
        }
    }

    @BeforeEach
    void createTable() {
        others = create(Map.of());
        ours = open(store.path(folder));
    }

    @Test
    void aSlowWriterThatLosesTwiceAsksForATurnAndItsCommitEndsIt() {
        commit(true, SLOW, attempt -> others.latest().state().turnRequest() == null);

        assertThat(operations()).containsExactly("WRITE", "WRITE", Turns.OPERATION, "OURS");
        assertThat(others.log().readCommit(3).orElseThrow().getActions()).hasSize(1);
        assertThat(requestAt(3).length()).isEqualTo(Duration.ofMillis(2800));
        assertThat(requestAt(4)).isNull();
    }

    @Test
    void aVerySlowWriterAsksAfterItsFirstLoss() {
        commit(true, Turns.MAX_LOST_TIME, attempt -> attempt == 1);

        assertThat(operations()).containsExactly("WRITE", Turns.OPERATION, "OURS");
    }

    @Test
    void aQuickWriterAsksOnlyAfterManyLosses() {
        commit(true, Duration.ZERO, attempt -> attempt <= Turns.MAX_LOSSES);

        assertThat(operations().indexOf(Turns.OPERATION)).isEqualTo(Turns.MAX_LOSSES);
    }

    @Test
    void backgroundWorkNeverAsks() {
        commit(false, SLOW, attempt -> attempt <= 5);

        assertThat(operations()).doesNotContain(Turns.OPERATION);
    }

    @Test
    void aWriterWhoseTurnsAreIgnoredAsksLessAndLessOften() {
        commit(true, SLOW, attempt -> attempt <= 2 + 4 + 7);

        assertThat(operations()).filteredOn(Turns.OPERATION::equals).hasSize(3);
    }

    @Test
    void aRequestThatCannotBeStoredFailsNothing() {
        store.before(
                call -> {
                    boolean asks = call.is(Op.PUT_IF_ABSENT, "3.json") && timer.millis < 1800;
                    if (asks) {
                        throw new IOException("Injected fault");
                    }
                });

        commit(true, SLOW, attempt -> attempt <= 2);

        assertThat(operations()).containsExactly("WRITE", "WRITE", "OURS");
    }

    @Test
    void othersWaitUntilTheAskerHasCommittedWhoeverCommitsMeanwhile() {
        ask("a", 20_000);
        others.commit(file("another engine's", "Rome"));
        timer.at(5000, () -> tagged("ASKER", "1:a:0"));

        commitUndisturbed();

        assertThat(operations()).containsExactly(Turns.OPERATION, "WRITE", "ASKER", "OURS");
        assertThat(timer.millis).isBetween(5000L, 6000L);
    }

    @Test
    void anAskerThatCrashesCostsOneWaitOfAtMostTheLimit() {
        ask("a", 999_999_999);

        commitUndisturbed();
        ours = open(folder);
        commitUndisturbed();

        long limit = Turns.MAX_LENGTH.toMillis();
        assertThat(timer.millis).isBetween(limit, limit + 1000);
    }

    @Test
    void lostRacesDoNotRepeatTheWait() {
        ask("a", 10_000);

        commit(false, Duration.ZERO, attempt -> attempt <= 3);

        assertThat(timer.millis).isBetween(10_000L, 11_000L);
    }

    @Test
    void aSecondAskerQueuesBehindTheFirst() {
        timer.at(9000, () -> tagged("ASKER", "1:a:0"));

        commit(
                true,
                SLOW,
                attempt -> {
                    if (attempt == 2) {
                        ask("a", 20_000);
                    }
                    return attempt == 1;
                });

        assertThat(operations())
                .containsExactly("WRITE", Turns.OPERATION, "ASKER", Turns.OPERATION, "OURS");
    }

    @Test
    void ofTwoRequestsThatCrossOnlyTheLaterCounts() {
        ask("a", 1000);
        ask("b", 1000);
        tagged("ASKER", "1:a:0");
        tagged("ASKER", "1:b:0");

        assertThat(requestAt(3).id()).isEqualTo("b");
        assertThat(requestAt(4)).isNull();
    }

    @Test
    void oldRequestsAndUnknownFormatsAreIgnored() throws IOException {
        Files.writeString(
                folder.resolve("_delta_log/00000000000000000001.json"),
                "{\"commitInfo\":{\"timestamp\":1000,\"tags\":{\"deltaj.turn\":\"1:a:9000\"}}}\n");
        assertThat(requestAt(1)).isNotNull();
        commitUndisturbed();
        tagged(Turns.OPERATION, "2:a:9000");
        commitUndisturbed();

        assertThat(timer.millis).isZero();
    }

    @Test
    void anInterruptEndsTheWaitAndCommitsNothing() {
        ask("a", 20_000);
        timer.at(1000, () -> timer.interrupted = true);

        assertThatThrownBy(this::commitUndisturbed)
                .isInstanceOf(ConcurrentWriteException.class)
                .hasMessageContaining("interrupted");
        assertThat(operations()).containsExactly(Turns.OPERATION);
    }

    @Test
    void withoutARequestACommitMakesNoMoreCallsThanAPlainOne() {
        ours.commit(file("first", "Oslo"));

        assertThat(callsOf(this::commitUndisturbed))
                .isEqualTo(callsOf(() -> ours.commit(file("plain", "Oslo"))));
    }

    @Test
    void aRequestConflictsWithNothing() {
        others.set("delta.isolationLevel", "Serializable");
        AddFile old = file("old", "Oslo");
        others.commit(old);
        Transaction overwrite = ours.begin();
        overwrite.readWholeTable();
        ask("a", 1000);

        LogOnlyTable.commit(overwrite, old.remove(1, true), file("new", "Oslo"));

        assertThat(others.paths()).containsExactly("new");
    }

    private List<Op> callsOf(Runnable commit) {
        ours.log().awaitMaintenance();
        ours.latest();
        Thread thread = Thread.currentThread();
        List<Call> calls = new ArrayList<>();
        store.before(
                call -> {
                    if (Thread.currentThread() == thread) {
                        calls.add(call);
                    }
                });
        // Upkeep after the commit runs on another thread.
        commit.run();
        store.heal();
        return calls.stream().map(Call::op).toList();
    }

    private void commitUndisturbed() {
        commit(true, Duration.ZERO, attempt -> false);
    }

    private void commit(boolean asks, Duration attemptTime, IntPredicate loses) {
        CommitRetry.run(
                100,
                conflict -> conflict,
                timer,
                asks,
                attempt -> {
                    Transaction transaction = ours.begin().forbidRebase();
                    timer.millis += attemptTime.toMillis();
                    if (loses.test(attempt.number())) {
                        others.begin().commit(List.of(newFile()), WRITE);
                    }
                    return attempt.commit(transaction, List.of(newFile()), Operation.of("OURS"));
                });
    }

    private static AddFile newFile() {
        return file(UUID.randomUUID().toString(), "Oslo");
    }

    private void ask(String id, long millis) {
        tagged(Turns.OPERATION, TurnRequest.opening(id, Duration.ofMillis(millis)));
    }

    private void tagged(String operation, String tag) {
        others.begin().commit(List.of(), Operation.of(operation).withTag(TurnRequest.TAG, tag));
    }

    private TurnRequest requestAt(long version) {
        return others.log().getSnapshotForVersionAsOf(version).state().turnRequest();
    }

    private List<String> operations() {
        return LongStream.rangeClosed(1, others.latest().getVersion())
                .mapToObj(version -> others.log().getCommitInfoAt(version).operation())
                .toList();
    }
}
