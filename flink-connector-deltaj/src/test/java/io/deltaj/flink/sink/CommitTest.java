package io.deltaj.flink.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.flink.options.DeltaOptions.Distribution;
import io.deltaj.flink.sink.SinkHarness.Checkpoint;
import io.deltaj.log.CommitInDoubtException;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.action.Protocol;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.OtherEngine;
import io.deltaj.testing.TestTables;

import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;

import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;

class CommitTest extends SinkFixture {

    @Test
    void eachCheckpointIsOneCommitOnceItIsComplete() throws Exception {
        SinkHarness job = streaming(sink().userMetadata("nightly \"load\"")).start(3);
        assertThat(table.snapshot().getProtocol()).isEqualTo(Protocol.of(1, 2));

        Checkpoint first = job.write(calls(1, 2, 3)).barrier();
        assertThat(ids()).isEmpty();
        job.complete(first);
        job.write(calls(4)).checkpoint();

        assertThat(ids()).containsExactly(1, 2, 3, 4);
        assertThat(version()).isEqualTo(2);
        CommitInfo info = table.log().getCommitInfoAt(1);
        assertThat(info.operation()).isEqualTo("STREAMING UPDATE");
        assertThat(info.userMetadata()).isEqualTo("nightly \"load\"");
        assertThat(info.isBlindAppend()).isTrue();
        assertThat(info.operationMetrics())
                .containsEntry("numFiles", "3")
                .containsEntry("numOutputRows", "3");
    }

    @Test
    void emptyCheckpointsMakeNoVersionAndNoFile() throws Exception {
        SinkHarness job = streaming(sink()).start(2);
        job.write(calls(1)).checkpoint();
        for (int i = 0; i < 100; i++) {
            job.checkpoint();
        }
        assertThat(dataFiles()).hasSize(1);
        assertThat(version()).isEqualTo(1);
    }

    @Test
    void abortedAndSubsumedCheckpointsAreCommittedWithTheNextComplete() throws Exception {
        SinkHarness job = streaming(sink()).start(2);
        job.write(calls(1, 2)).abortAfter(0);
        Checkpoint subsumed = job.write(calls(3, 4)).barrier();
        job.write(calls(5)).checkpoint();
        job.complete(subsumed);

        assertThat(ids()).containsExactly(1, 2, 3, 4, 5);
        assertThat(version()).isEqualTo(2);
    }

    @Test
    void lastRowsWaitForTheFinalCheckpointEvenIfAnEarlierOneCompletesLate() throws Exception {
        SinkHarness job = streaming(sink()).start(2);
        Checkpoint earlier = job.write(calls(1)).barrier();
        job.abortAfter(0, 1);
        job.write(calls(2)).endInput().complete(earlier);
        assertThat(ids()).containsExactly(1);

        job.barrier();
        Checkpoint last = job.checkpoint();
        job.restore(last, 2).endInput().checkpoint();

        assertThat(ids()).containsExactly(1, 2);
        assertThat(version()).isEqualTo(2);
    }

    @Test
    void newJobUnderTheSameJobIdCommitsAtItsFirstCheckpoint() throws Exception {
        JobID fixed = new JobID();
        SinkHarness old = streaming(sink()).withJobId(fixed).start(1);
        for (int i = 1; i < 50; i++) {
            old.checkpoint();
        }
        old.write(calls(1)).checkpoint();

        streaming(sink()).withJobId(fixed).start(1).write(calls(2)).checkpoint();
        batch(sink()).withJobId(fixed).start(1).write(calls(3)).endInput();
        batch(sink()).withJobId(fixed).start(1).write(calls(4)).endInput();

        assertThat(ids()).containsExactly(1, 2, 3, 4);
    }

    @Test
    void delayedFirstAttemptThatLandsAfterTheRetrysCheckIsTheOneCopy() throws Exception {
        SinkHarness zombie = streaming(sink()).start(1);
        Checkpoint checkpoint = zombie.write(calls(1, 2)).barrier();
        store.before(atNextCommit(() -> zombie.complete(checkpoint)));

        streaming(sink()).restore(checkpoint, 1).write(calls(3)).checkpoint();

        assertThat(ids()).containsExactly(1, 2, 3);
        assertThat(version()).isEqualTo(2);
    }

    @Test
    void entryThatWasStoredDespiteAnErrorIsRecognised() throws Exception {
        SinkHarness job = streaming(sink()).start(1);
        store.after(FaultyStorage.failOnce(Op.PUT_IF_ABSENT, "1.json"));
        store.after(
                FaultyStorage.once(
                        Op.PUT_IF_ABSENT,
                        "2.json",
                        call -> {
                            throw new FileAlreadyExistsException(call.path());
                        }));

        job.write(calls(1)).checkpoint();
        job.write(calls(2)).checkpoint();

        assertThat(ids()).containsExactly(1, 2);
        assertThat(version()).isEqualTo(2);
        assertThat(store.takeCalls()).noneMatch(call -> call.op() == Op.DELETE);
    }

    @Test
    void lostRaceIsCommittedAfterTheWinner() throws Exception {
        SinkHarness job = streaming(sink()).start(1);
        store.before(atNextCommit(() -> insert(sink(), calls(9))));

        job.write(calls(1)).checkpoint();

        assertThat(ids()).containsExactly(1, 9);
        assertThat(version()).isEqualTo(2);
    }

    @Test
    void failedUploadAtTheBarrierFailsTheCheckpointAndTheRetryWritesEveryRow() throws Exception {
        SinkHarness job = streaming(sink().partitionBy("city")).start(2);
        Checkpoint complete = job.write(calls(1)).checkpoint();
        store.before(FaultyStorage.failOnce(Op.FINISH, "city=city0"));

        assertThatThrownBy(job.write(calls(2, 3, 4))::barrier)
                .hasStackTraceContaining("Injected fault");
        assertThat(ids()).containsExactly(1);
        job.restore(complete, 2).write(calls(2, 3, 4)).checkpoint();

        assertThat(ids()).containsExactly(1, 2, 3, 4);
    }

    @Test
    void failedUploadWhileFreeingMemoryFailsTheTaskAndTheRetryWritesEveryRow() throws Exception {
        SinkHarness job =
                streaming(
                                sink().bufferSize(MemorySize.parse("64 kb"))
                                        .targetFileSize(MemorySize.parse("64 kb")))
                        .start(1);
        Random random = new Random(1);
        RowData[] many =
                IntStream.range(0, 20_000)
                        .mapToObj(
                                id ->
                                        TestTables.row(
                                                id,
                                                new UUID(random.nextLong(), random.nextLong())
                                                        .toString()))
                        .toArray(RowData[]::new);
        store.before(FaultyStorage.failOnce(Op.FINISH, ".parquet"));

        assertThatThrownBy(() -> job.write(many)).hasStackTraceContaining("Injected fault");
        job.start(1).write(many).checkpoint();

        assertThat(ids()).isEqualTo(IntStream.range(0, many.length).boxed().toList());
    }

    @Test
    void idleSinkCommitsTheNewestVersionAfterTheLogWasCleanedUp() throws Exception {
        SinkHarness job = streaming(sink()).start(1);
        job.write(calls(1)).checkpoint();
        OtherEngine.cleanUpLog(path);

        job.write(calls(2)).checkpoint();

        assertThat(version()).isEqualTo(11);
        assertThat(ids()).containsExactly(1, 2);
    }

    @Test
    void batchJobThatFailsOverAfterItsCommitLeavesOneCopy() throws Exception {
        SinkHarness job = batch(sink()).start(2);
        store.after(atNextCommit(SinkFixture::crash));
        assertThatThrownBy(job.write(calls(1, 2))::endInput).isInstanceOf(Crash.class);

        job.start(3).write(calls(1, 2)).endInput();

        assertThat(ids()).containsExactly(1, 2);
        assertThat(version()).isEqualTo(1);
    }

    @Test
    void threeJobsThatCreateOneTableAtOnceAllWrite() throws Exception {
        SinkHarness first = batch(sink());
        SinkHarness second = batch(sink());
        SinkHarness third = batch(sink(TestTables.rowType("CITY STRING, id INT")));
        store.before(
                atNextCommit(
                        () -> {
                            store.before(atNextCommit(() -> first.start(1)));
                            second.start(1);
                        }));

        third.start(1).write(TestTables.row("x", 3)).endInput();
        second.write(calls(2)).endInput();
        first.write(calls(1)).endInput();

        assertThat(ids()).containsExactly(1, 2, 3);
        assertThat(version()).isEqualTo(3);
    }

    @Test
    void loserOfTheRaceToCreateRefusesAnIncompatibleWinner() {
        SinkHarness loser = batch(sink());
        store.before(
                atNextCommit(() -> insert(sink(TestTables.rowType("id INT")), TestTables.row(1))));

        assertThatThrownBy(() -> loser.start(1)).hasMessageContaining("has no column `city`");
    }

    @Test
    void pathOfAFileIsRefusedAndLeavesNoDoubt() throws Exception {
        Files.writeString(path, "not a folder");

        assertThatThrownBy(() -> insert(sink(), calls(1)))
                .isNotInstanceOf(CommitInDoubtException.class)
                .hasMessageContainingAll(path + " is not a folder", "Correct the path");
    }

    @Test
    void hashDistributionWritesOneFileForEachPartition() throws Exception {
        RowData[] rows = calls(IntStream.range(0, 24).toArray());
        batch(sink().partitionBy("city")).start(4).write(rows).endInput();
        assertThat(dataFiles()).hasSize(12);

        batch(sink().distribution(Distribution.HASH)).start(4).write(rows).endInput();
        assertThat(dataFiles()).hasSize(12 + 3);

        OtherEngine.alter(
                path,
                metadata -> metadata.withProperty("delta.autoOptimize.optimizeWrite", "true"));
        batch(sink()).start(4).write(rows).endInput();
        assertThat(dataFiles()).hasSize(12 + 3 + 3);
    }

    @Test
    void appendingSinkRefusesADelete() throws Exception {
        SinkHarness job = streaming(sink()).start(1);
        RowData delete = calls(1)[0];
        delete.setRowKind(RowKind.DELETE);

        assertThatThrownBy(() -> job.write(delete))
                .hasMessageContainingAll("calls", "DELETE", "primary key");
    }
}
