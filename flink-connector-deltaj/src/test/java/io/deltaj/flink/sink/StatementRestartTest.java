package io.deltaj.flink.sink;

import static org.apache.flink.runtime.executiongraph.failover.ExecutionFailureHandler.isUnrecoverableError;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.deltaj.testing.Sql;
import io.deltaj.testing.TestCluster;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

import java.io.IOException;
import java.nio.file.Files;
import java.util.concurrent.atomic.AtomicBoolean;

/** Which failures of a commit end a job that has a restart strategy, and which restart it. */
@Timeout(60)
class StatementRestartTest extends SinkFixture {
    @AfterEach
    void cancelJobs() throws Exception {
        TestCluster.cancelJobs();
    }

    @Test
    void refusedOverwriteEndsTheJobWithItsMessage() throws Exception {
        insert(sink().partitionBy("city"), calls(1, 2));

        assertThat(restartingSession().error("INSERT OVERWRITE t VALUES (4, 'city1')"))
                .contains("get no rows from this overwrite")
                .doesNotContain("got more rows");
        assertThat(ids()).containsExactly(1, 2);
    }

    @Test
    void overwriteOutlivesACrashThoughItsSourceRepeatsItsRows() throws Exception {
        insert(sink(), calls(1, 2));
        long before = version();
        AtomicBoolean failed = new AtomicBoolean();
        store.before(
                atNextCommit(
                        () -> {
                            failed.set(true);

                            crash();
                        }));

        restartingSession().run("INSERT OVERWRITE t VALUES (4, 'city1')");

        assertThat(failed).isTrue();
        assertThat(ids()).containsExactly(4);
        assertThat(version()).isEqualTo(before + 1);
    }

    @Test
    void conflictsOfAStatementEndTheJob() throws Exception {
        SinkHarness creation = ended(sink().createWithData());
        insert(sink(), calls(1));
        SinkHarness overwrite = ended(sink().overwrite());
        SinkHarness replace = ended(sink().replaceTable());
        insert(sink(), calls(2));

        assertEndsJob(catchThrowable(creation::checkpoint), "created by another writer");
        assertEndsJob(catchThrowable(overwrite::checkpoint), "conflicting write");
        assertEndsJob(catchThrowable(replace::checkpoint), "conflicting write");
        assertThat(ids()).containsExactly(1, 2);
    }

    @Test
    void anotherJobCannotAddRowsToAnEndedStatement() throws Exception {
        insert(sink(), calls(1));
        SinkHarness.Checkpoint last = ended(sink().overwrite()).checkpoint();
        SinkHarness other = streaming(sink().overwrite()).restore(last, 1).write(calls(5));

        assertEndsJob(catchThrowable(other::endInput), "whose input had ended");
        assertThat(ids()).containsExactly(9);
    }

    @Test
    void storageFailureOfAStatementIsRestarted() throws Exception {
        insert(sink(), calls(1));
        SinkHarness overwrite = ended(sink().overwrite());
        store.before(
                call -> {
                    throw new IOException("The store is down");
                });

        Throwable failure = catchThrowable(overwrite::checkpoint);

        assertThat(failure).hasStackTraceContaining("The store is down");
        assertThat(isUnrecoverableError(failure)).isFalse();
    }

    @Test
    void streamIsRestartedUntilItsTableIsBack() throws Exception {
        insert(sink(), calls(1));
        SinkHarness stream = streaming(sink()).start(1).write(calls(2));
        SinkHarness.Checkpoint pending = stream.barrier();
        Files.move(path, path.resolveSibling("moved"));
        insert(sink(), calls(3));

        Throwable failure = catchThrowable(() -> stream.restore(pending, 1));

        assertThat(failure).hasMessageContaining("Bring the old table back");
        assertThat(isUnrecoverableError(failure)).isFalse();
    }

    private static void assertEndsJob(Throwable failure, String message) {
        assertThat(failure).rootCause().hasMessageContaining(message);
        assertThat(isUnrecoverableError(failure)).isTrue();
    }

    private SinkHarness ended(DeltaSinkBuilder sink) throws Exception {
        return streaming(sink).start(1).write(calls(9)).endInput();
    }

    private Sql restartingSession() {
        return Sql.streaming(path.resolveSibling("warehouse"))
                .set("restart-strategy.type", "exponential-delay")
                .run(
                        "CREATE TEMPORARY TABLE t (id INT, city STRING) WITH ('connector' = 'deltaj', 'path' = '%s')",
                        store.path(path));
    }
}
