package io.deltaj.flink.sink;

import static io.deltaj.flink.sink.People.people;
import static io.deltaj.flink.sink.People.put;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.log.Operation;
import io.deltaj.log.Transaction;
import io.deltaj.log.replay.TurnRequest;
import io.deltaj.testing.FaultyStorage.Op;
import io.deltaj.testing.Sql;
import io.deltaj.testing.TestTables;

import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Sinks ask other writers for a turn, and wait for theirs. */
class SinkTurnsTest extends SinkFixture {
    private static final String REQUEST = "REQUEST TURN";

    @BeforeEach
    void createTable() {
        People.create(path, People.CHANGE_FEED).append(Row.of(1, "oslo", 0), Row.of(3, "oslo", 0));
    }

    @Test
    void aBackfillCommitsBesideAStreamThatWinsEveryRaceUntilItIsAskedToWait() throws Exception {
        SinkHarness backfill = batch(keyedSink()).start(2).write(put(1, "oslo", 1)).endWriters();
        // Each attempt writes a deletion vector, which is long enough for the stream to commit.
        store.after(
                call -> {
                    if (call.is(Op.FINISH, "deletion_vector")
                            && table.snapshot().state().turnRequest() == null) {
                        table.commit("WRITE", List.of());
                    }
                });

        backfill.endCommitter();

        assertThat(operationAt(version() - 1)).isEqualTo(REQUEST);
        assertThat(table.snapshot().state().turnRequest()).isNull();
        assertThat(people(table)).containsExactly("1:oslo:1", "3:oslo:0");
        Sql sql = Sql.streaming(path.getParent());
        assertThat(
                        sql.rows(
                                "SELECT * FROM delta.`%s` /*+ OPTIONS('scan.changes' = 'changelog', 'scan.start-version' = '2', 'scan.end-version' = '%s') */",
                                path, version()))
                .containsExactlyInAnyOrder("-U 1, oslo, 0", "+U 1, oslo, 1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"append", "upsert", "overwrite"})
    void aSinkWaitsForTheAskersCommit(String mode) throws Exception {
        DeltaSinkBuilder plain = sink(TestTables.rowType(People.COLUMNS));
        DeltaSinkBuilder sink =
                switch (mode) {
                    case "append" -> plain;
                    case "upsert" -> keyedSink();
                    default -> plain.overwrite().option("sink.partition-overwrite", "static");
                };
        SinkHarness job = batch(sink).start(1).write(put(2, "rome", 1)).endWriters();
        commitTag(REQUEST, "1:a:30000");
        AtomicInteger looks = new AtomicInteger();
        store.before(
                call -> {
                    if (call.is(Op.STATUS, "03.json") && looks.incrementAndGet() == 10) {
                        commitTag("WRITE", "1:a:0");
                    }
                });

        job.endCommitter();

        assertThat(table.log().getCommitInfoAt(3).tags()).containsValue("1:a:0");
        assertThat(table.rows(3)).hasSize(2);
        assertThat(people(table)).contains("2:rome:1").hasSize(mode.equals("overwrite") ? 1 : 3);
    }

    private void commitTag(String operation, String tag) {
        Transaction.start(table.log())
                .commit(List.of(), Operation.of(operation).withTag(TurnRequest.TAG, tag));
    }

    private String operationAt(long version) {
        return table.log().getCommitInfoAt(version).operation();
    }
}
