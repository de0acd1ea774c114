package io.deltaj.flink.sink;

import static io.deltaj.testing.OldSpelling.endangered;
import static io.deltaj.testing.TestTables.row;

import static org.assertj.core.api.Assertions.assertThat;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.log.action.AddFile;
import io.deltaj.testing.Await;
import io.deltaj.testing.FaultyStorage;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.OldSpelling;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;
import io.deltaj.testing.TestTables.Table;

import org.apache.flink.runtime.state.OperatorStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;

/** A sink repairs the files that the first release spelled in a way that Spark's VACUUM deletes. */
class SinkRepairTest extends SinkFixture {
    private static final String COLUMNS = "id INT NOT NULL, city STRING";

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "true | INSERT INTO calls VALUES (9, 'Oslo') | 4",
                "false | INSERT INTO calls VALUES (9, 'Oslo') | 4",
                "true | INSERT OVERWRITE calls PARTITION (city = 'Oslo') VALUES (9) | 3",
                "true | UPDATE calls SET id = 9 WHERE id = 1 | 3",
                "true | DELETE FROM calls WHERE id = 1 | 2"
            })
    void aStatementEndsWithTheTableRepaired(boolean batch, String statement, int rows)
            throws IOException {
        createOldTable();

        (batch ? Sql.batch(path.getParent()) : Sql.streaming(path.getParent())).run(statement);

        assertThat(endangered(path)).isEmpty();
        assertThat(ids()).hasSize(rows).contains(2);
    }

    @Test
    void anIdleStreamRepairsAndItsCheckpointsDoNotWait() throws Exception {
        createOldTable();
        Semaphore proceed = new Semaphore(0);
        store.before(
                call -> {
                    if (call.op() == Op.FINISH
                            && Thread.currentThread().getName().contains("path-repair")) {
                        proceed.acquireUninterruptibly();
                    }
                });
        SinkHarness job =
                streaming(sink(TestTables.rowType(COLUMNS)).primaryKey("id").autoCompact(false))
                        .start(1);
        try {
            Await.until("the copying has begun", proceed::hasQueuedThreads);
            job.write(row(1, "Oslo")).checkpoint();
            assertThat(endangered(path)).hasSize(1);
        } finally {
            proceed.release(100);
        }

        Await.until("the file is repaired", () -> endangered(path).isEmpty());
        job.write(row(2, "Rome")).checkpoint();
        assertThat(rows()).containsExactly("[1,\"Oslo\"]", "[2,\"Rome\"]", "[3,\"Oslo\"]");
    }

    @Test
    void pendingFilesOfAnOldSavepointAreCommittedOnceAndRepaired() throws Exception {
        SinkHarness job = streaming(sink().partitionBy("city")).start(1);
        SinkHarness.Checkpoint savepoint = job.write(row(1, "Zürich")).barrier();
        respellPendingFile(savepoint);

        job.restore(savepoint, 1);

        assertThat(Files.readString(path.resolve("_delta_log/00000000000000000001.json")))
                .contains("Z%C3%BCrich");
        Await.until("the file is repaired", () -> endangered(path).isEmpty());
        job.restore(savepoint, 1).write(row(2, "Zürich")).checkpoint();
        assertThat(ids()).containsExactly(1, 2);
    }

    @Test
    void aBatchJobRetriesAFailedCopy() throws Exception {
        createOldTable();
        store.before(FaultyStorage.failOnce(Op.FINISH, "rich/part-"));
        store.before(FaultyStorage.failOnce(Op.FINISH, "rich/part-"));

        insert(sink(TestTables.rowType(COLUMNS)), row(9, "Oslo"));

        assertThat(endangered(path)).isEmpty();
    }

    @Test
    void aLargeCleanTableIsScannedByOneJobOnly() throws Exception {
        Table large = TestTables.create(path, "id INT, city STRING", "city");
        large.commit(
                "WRITE",
                IntStream.range(0, 1000)
                        .mapToObj(i -> AddFile.of("f" + i, Map.of("city", "Oslo"), 1, 1))
                        .toList());
        large.log().awaitMaintenance();
        int[] scans = {0};
        store.before(
                call -> {
                    if (call.is(Op.READ, "00001.json") || call.is(Op.OPEN, "00001.json")) {
                        scans[0] +=
                                Thread.currentThread().getName().contains("path-repair") ? 1 : 0;
                    }
                });
        insert(sink(), row(1, "Zürich"));
        assertThat(scans[0]).isPositive();
        scans[0] = 0;

        insert(sink(), row(2, "Oslo"));
        try (SinkHarness job = streaming(sink()).start(1)) {
            job.write(row(3, "Oslo")).checkpoint();
            job.write(row(4, "Oslo")).checkpoint();
        }

        assertThat(scans[0]).isZero();
        large.append(Row.of(5, "Zürich"));
        Path commit = path.resolve("_delta_log/00000000000000000006.json");
        Files.writeString(commit, Files.readString(commit).replace("Zürich/", "Z%C3%BCrich/"));
        assertThat(endangered(path)).hasSize(1);
        insert(sink(), row(6, "Oslo"));
        assertThat(endangered(path)).isEmpty();
    }

    private void createOldTable() throws IOException {
        Table old = TestTables.create(path, COLUMNS, TestTables.DELETION_VECTORS, "city");
        old.append(Row.of(1, "Zürich"), Row.of(2, "Zürich"), Row.of(3, "Oslo"));
        OldSpelling.respell(old);
        assertThat(endangered(path)).hasSize(1);
    }

    /**
     * The file's name loses the four bytes that its folder gains, so the state keeps its layout.
     */
    private void respellPendingFile(SinkHarness.Checkpoint savepoint) throws IOException {
        Path file = dataFiles().get(0);
        String name = file.getFileName().toString();
        String shorter = name.substring(4);
        Files.move(file, file.resolveSibling(shorter));
        for (OperatorStateHandle handle : savepoint.committer().getManagedOperatorState()) {
            byte[] state = ((ByteStreamStateHandle) handle.getDelegateStateHandle()).getData();
            String path = new String(("Zürich/" + name).getBytes(UTF_8), ISO_8859_1);
            String respelled =
                    new String(state, ISO_8859_1).replace(path, "Z%C3%BCrich/" + shorter);
            System.arraycopy(respelled.getBytes(ISO_8859_1), 0, state, 0, state.length);
        }
    }
}
