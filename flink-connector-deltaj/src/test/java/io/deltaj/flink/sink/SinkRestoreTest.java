package io.deltaj.flink.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.options.DeltaOptions.OnStaleState;
import io.deltaj.flink.sink.SinkHarness.Checkpoint;
import io.deltaj.testing.Await;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.OtherEngine;

import org.apache.flink.api.common.JobID;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

class SinkRestoreTest extends SinkFixture {
    private static final String WAY_ON = "'sink.on-stale-state' = 'continue'";

    enum Moment {
        BEFORE_NOTIFICATION,
        BEFORE_PUT,
        AFTER_PUT
    }

    @ParameterizedTest
    @EnumSource
    void restoreUnderNewJobIdCommitsNothingTwice(Moment moment) throws Exception {
        SinkHarness job = streaming(sink()).start(2);
        job.write(calls(1)).checkpoint();
        Checkpoint checkpoint = job.write(calls(2, 3)).barrier();
        if (moment != Moment.BEFORE_NOTIFICATION) {
            FaultyStorage.Hook crash = atNextCommit(SinkFixture::crash);
            if (moment == Moment.BEFORE_PUT) {
                store.before(crash);
            } else {
                store.after(crash);
            }
            assertThatThrownBy(() -> job.complete(checkpoint)).isInstanceOf(Crash.class);
        }

        streaming(sink()).restore(checkpoint, 2);
        assertThat(version()).isEqualTo(2);
        streaming(sink()).restore(checkpoint, 2).write(calls(4)).checkpoint();

        assertThat(ids()).containsExactly(1, 2, 3, 4);
        assertThat(version()).isEqualTo(3);
    }

    @Test
    void twoSinksOnOneTableRecoverWhenOnlyOneHadCommitted() throws Exception {
        JobID jobId = new JobID();
        SinkHarness left = streaming(sink()).withJobId(jobId).start(1);
        SinkHarness right = streaming(sink()).withJobId(jobId).start(1);
        Checkpoint committed = left.write(calls(1)).checkpoint();
        Checkpoint pending = right.write(calls(2)).barrier();

        left.restore(committed, 1);
        right.restore(pending, 1);

        assertThat(ids()).containsExactly(1, 2);
    }

    @Test
    void stateDoesNotGrowThroughRestoresAndRescaling() throws Exception {
        SinkHarness job = streaming(sink()).start(2);
        job.restore(job.checkpoint(), 2);
        Set<Long> idleSizes = new HashSet<>();
        int id = 0;
        for (int parallelism : new int[] {2, 5, 1}) {
            job.write(calls(++id)).barrier();
            job.restore(job.write(calls(++id)).barrier(), parallelism);
            Checkpoint idle = job.checkpoint();
            idleSizes.add(idle.aggregator().getStateSize() + idle.committer().getStateSize());
        }

        assertThat(ids()).containsExactly(1, 2, 3, 4, 5, 6);
        assertThat(idleSizes).hasSize(1);
        assertThat(table.snapshot().transactions()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void olderSavepointIsRefusedUntilToldToContinue(boolean beforeAnyRow) throws Exception {
        SinkHarness job = streaming(sink()).start(1);
        Checkpoint empty = job.checkpoint();
        Checkpoint pending = job.write(calls(1)).barrier();
        Checkpoint savepoint = beforeAnyRow ? empty : pending;
        job.write(calls(2)).checkpoint();

        assertThatThrownBy(() -> streaming(sink()).restore(savepoint, 1))
                .hasMessageContainingAll("calls is ahead", WAY_ON);
        streaming(continuing()).restore(savepoint, 1).write(calls(2, 3)).checkpoint();

        assertThat(ids()).containsExactly(1, 2, 2, 3);
    }

    @Test
    void secondJobFromOneSavepointFailsAndKeepsItsRowsForAContinuation() throws Exception {
        Checkpoint savepoint = streaming(sink()).start(1).write(calls(1)).checkpoint();
        SinkHarness first = streaming(sink()).restore(savepoint, 1);
        SinkHarness second = streaming(sink()).restore(savepoint, 1);
        first.write(calls(2)).checkpoint();
        second.write(calls(3)).barrier();
        Checkpoint diverged = second.write(calls(4)).barrier();

        assertThatThrownBy(() -> second.complete(diverged))
                .hasMessageContainingAll("two jobs", WAY_ON);
        assertThatThrownBy(() -> second.restore(diverged, 1)).hasMessageContaining(WAY_ON);
        streaming(continuing()).restore(diverged, 1);
        streaming(continuing()).restore(diverged, 1).write(calls(5)).checkpoint();
        first.write(calls(6)).checkpoint();

        assertThat(ids()).containsExactly(1, 2, 3, 4, 5, 6);
    }

    @Test
    void savepointOfAnAbandonedRunIsNotTakenForCommitted() throws Exception {
        SinkHarness job = streaming(sink()).start(1);
        Checkpoint checkpoint = job.write(calls(1)).checkpoint();
        Checkpoint savepoint = job.write(calls(2, 3, 4)).barrier();
        job.restore(checkpoint, 1).write(calls(2)).checkpoint();
        job.write(calls(3)).checkpoint();

        assertThatThrownBy(() -> streaming(sink()).restore(savepoint, 1))
                .hasMessageContaining(WAY_ON);
        streaming(continuing()).restore(savepoint, 1);

        assertThat(ids()).containsExactly(1, 2, 2, 3, 3, 4);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void recreatedTableIsRefusedUntilToldToContinue(boolean pending) throws Exception {
        SinkHarness job = streaming(sink()).start(1);
        Checkpoint withFiles = job.write(calls(1)).checkpoint();
        Checkpoint state = pending ? withFiles : job.checkpoint();
        job.close();
        FileUtils.deleteDirectory(path.toFile());
        insert(sink(), calls(7));

        assertThatThrownBy(() -> job.restore(state, 1))
                .hasMessageContainingAll("is not the table", WAY_ON);
        streaming(continuing()).restore(state, 1).write(calls(2)).checkpoint();

        assertThat(ids()).containsExactly(2, 7);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void tablePutBackFromABackupIsRefusedUntilToldToContinue(boolean pending) throws Exception {
        SinkHarness job = streaming(sink()).start(1);
        job.write(calls(1)).checkpoint();
        job.write(calls(2)).checkpoint();
        Checkpoint state = pending ? job.write(calls(3)).barrier() : job.checkpoint();
        job.close();
        Files.delete(path.resolve("_delta_log/00000000000000000002.json"));
        Files.deleteIfExists(path.resolve("_delta_log/00000000000000000002.crc"));

        assertThatThrownBy(() -> job.restore(state, 1).write(calls(4)).checkpoint())
                .hasMessageContainingAll("calls has lost commits", WAY_ON);
        Checkpoint later = streaming(continuing()).restore(state, 1).write(calls(4)).checkpoint();
        streaming(sink()).restore(later, 1).write(calls(5)).checkpoint();

        assertThat(ids()).isEqualTo(pending ? List.of(1, 3, 4, 5) : List.of(1, 4, 5));
    }

    @Test
    void vacuumedPendingFilesAreNamed() throws Exception {
        SinkHarness job = streaming(sink()).start(2);
        Checkpoint pending = job.write(calls(1, 2)).barrier();
        Path lost = dataFiles().get(1);
        Files.delete(lost);

        assertThatThrownBy(() -> job.restore(pending, 2))
                .hasMessageContainingAll("lost 1 uncommitted", lost.getFileName().toString());
        assertThat(version()).isZero();
    }

    @Test
    void vacuumedFilesOfAnUnfinishedOverwriteAreNamed() throws Exception {
        SinkHarness job = streaming(sink().overwrite()).start(1);
        Checkpoint held = job.write(calls(1)).checkpoint();
        Path lost = dataFiles().get(0);
        Files.delete(lost);

        assertThatThrownBy(() -> job.restore(held, 1))
                .hasMessageContaining(lost.getFileName().toString());
    }

    @Test
    void savepointOfAJobWithoutCheckpointsIsRefusedUntilToldToContinue() throws Exception {
        try (SinkHarness job = SinkHarness.withoutCheckpoints(sink().build())) {
            Checkpoint savepoint = job.start(1).write(calls(1)).checkpoint();
            assertThat(ids()).isEmpty();

            assertThatThrownBy(() -> job.restore(savepoint, 1))
                    .hasMessageContainingAll("without checkpointing", WAY_ON);
            streaming(continuing()).restore(savepoint, 1).write(calls(2)).checkpoint();
        }
        assertThat(ids()).containsExactly(1, 2);
    }

    @Test
    void streamingStateIsFinishedByAJobWithoutCheckpointsExactlyOnce() throws Exception {
        Checkpoint savepoint = streaming(sink()).start(1).write(calls(1)).barrier();

        try (SinkHarness job = SinkHarness.withoutCheckpoints(sink().build())) {
            job.restore(savepoint, 1).write(calls(2)).endInput();
            job.restore(savepoint, 2).write(calls(2)).endInput();
        }
        assertThat(ids()).containsExactly(1, 2);
    }

    @Test
    void filesCommittedAndSinceCompactedAreNoError() throws Exception {
        SinkHarness job = streaming(sink()).start(2);
        Checkpoint committed = job.write(calls(1, 2)).checkpoint();
        OtherEngine.compactAndVacuum(path);

        job.restore(committed, 2).write(calls(3)).checkpoint();

        assertThat(ids()).containsExactly(1, 2, 3);
    }

    @Test
    void expiredTransactionIsFoundInTheLogOrByItsFiles() throws Exception {
        SinkHarness job = streaming(forgetful()).start(1);
        Checkpoint committed = job.write(calls(1)).checkpoint();
        awaitExpiry();

        job.restore(committed, 1).close();
        assertThat(version()).isEqualTo(1);
        OtherEngine.cleanUpLog(path);
        job.restore(committed, 1);
        assertThat(version()).isEqualTo(10);

        job.write(calls(2)).checkpoint();
        assertThat(ids()).containsExactly(1, 2);
    }

    @Test
    void olderSavepointIsRefusedAfterItsTransactionExpired() throws Exception {
        SinkHarness job = streaming(forgetful()).start(1);
        Checkpoint savepoint = job.write(calls(1)).checkpoint();
        job.write(calls(2)).checkpoint();
        awaitExpiry();

        assertThatThrownBy(() -> job.restore(savepoint, 1)).hasMessageContaining("is ahead");
    }

    @Test
    void commitThatLeftNoTraceIsUndecidableOnceTheLogIsGone() throws Exception {
        SinkHarness job = streaming(forgetful()).start(1);
        Checkpoint pending = job.write(calls(1)).barrier();
        OtherEngine.cleanUpLog(path);

        assertThatThrownBy(() -> job.restore(pending, 1))
                .hasMessageContainingAll("no longer shows", WAY_ON);
        streaming(continuing()).restore(pending, 1);

        assertThat(ids()).containsExactly(1);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void randomFailuresLeaveEachRowOnce(long seed) throws Exception {
        Random random = new Random(seed);
        SinkHarness job = streaming(sink().partitionBy("city")).start(2);
        Checkpoint durable = null;
        int next = 0;
        int durableNext = 0;
        for (int step = 0; step < 30; step++) {
            for (int n = random.nextInt(3); n > 0; n--) {
                job.write(calls(next++));
            }
            int event = random.nextInt(7);
            if (event == 0) {
                job.abortAfter(0);
            } else if (event == 1) {
                job.barrier();
            } else if (event > 2) {
                durable = job.barrier();
                durableNext = next;
            }
            boolean crashed = event == 2;
            if (event == 3) {
                store.before(atNextCommit(SinkFixture::crash));
            } else if (event == 4) {
                store.after(atNextCommit(SinkFixture::crash));
            }
            try {
                if (event > 2 && event < 6) {
                    job.complete(durable);
                }
            } catch (Crash e) {
                crashed = true;
            }
            store.heal();
            if (crashed) {
                job.restore(durable, 1 + random.nextInt(3));
                next = durableNext;
            }
        }
        job.endInput().checkpoint();

        assertThat(ids()).isEqualTo(IntStream.range(0, next).boxed().toList());
    }

    private DeltaSinkBuilder continuing() {
        return sink().onStaleState(OnStaleState.CONTINUE);
    }

    private DeltaSinkBuilder forgetful() {
        return sink().option("delta.setTransactionRetentionDuration", "interval 1 millisecond");
    }

    private void awaitExpiry() {
        Await.until("the transaction expires", () -> table.snapshot().transactions().isEmpty());
    }
}
