package io.deltaj.log;

import static io.deltaj.log.LogOnlyTable.WRITE;
import static io.deltaj.log.LogOnlyTable.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.deltaj.log.conflict.ConcurrentWriteException;
import io.deltaj.log.conflict.MetadataChangedException;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

class CommitRetryTest extends TransactionTestBase {
    private final List<Integer> attempts = new ArrayList<>();
    private LogOnlyTable table;

    @BeforeEach
    void createTable() {
        table = create(Map.of());
    }

    /** Tries to commit a file, after another writer has taken the version if {@code loses}. */
    private long race(CommitRetry.Attempt attempt, boolean loses) {
        attempts.add(attempt.number());
        Transaction transaction = table.begin().forbidRebase();
        if (loses) {
            table.commit(file("rival" + attempt.number(), "Rome"));
        }
        return attempt.commit(transaction, List.of(file("ours", "Oslo")), WRITE);
    }

    @Test
    void lostRacesAreRetriedUntilOneCommitSucceeds() {
        long version = CommitRetry.run(3, attempt -> race(attempt, attempt.number() < 3));

        assertThat(version).isEqualTo(3);
        assertThat(attempts).containsExactly(1, 2, 3);
        assertThat(table.paths()).containsExactly("ours", "rival1", "rival2");
    }

    @Test
    void lastConflictIsThrownWhenAttemptsRunOut() {
        assertThatThrownBy(() -> CommitRetry.run(2, attempt -> race(attempt, true)))
                .isInstanceOf(ConcurrentWriteException.class)
                .hasMessageContaining("version 2");
        assertThat(attempts).containsExactly(1, 2);
    }

    @Test
    void callerMayWordTheErrorForTooManyAttempts() {
        assertThatThrownBy(
                        () ->
                                CommitRetry.run(
                                        1,
                                        conflict -> new IllegalStateException("busy", conflict),
                                        attempt -> race(attempt, true)))
                .hasMessage("busy")
                .hasCauseInstanceOf(ConcurrentWriteException.class);
    }

    @Test
    void conflictFoundWhilePreparingIsFinal() {
        MetadataChangedException found = new MetadataChangedException("t", 1);
        CommitRetry.Body<Long, RuntimeException> body =
                attempt -> {
                    attempts.add(attempt.number());
                    throw found;
                };

        assertThatThrownBy(() -> CommitRetry.run(5, body)).isSameAs(found);
        assertThat(attempts).containsExactly(1);
    }

    @Test
    void interruptEndsTheAttemptsAndStaysSet() {
        CommitRetry.Body<Long, RuntimeException> body =
                attempt -> {
                    try {
                        return race(attempt, true);
                    } finally {
                        Thread.currentThread().interrupt();
                    }
                };

        assertThatThrownBy(() -> CommitRetry.run(5, body))
                .isInstanceOf(ConcurrentWriteException.class);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(attempts).containsExactly(1);
    }
}
