package io.deltaj.flink.sync.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

class RegistryResetTest {
    private final List<Throwable> failures = new ArrayList<>();
    private final RegistryReset reset = new RegistryReset(failures::add);

    @Test
    void onlyAChangeSinceTheRestoredCheckpointRestartsTheWholeJob() {
        reset.subtaskReset(0, OperatorCoordinator.NO_CHECKPOINT);
        reset.checkpointCoordinator(1, new CompletableFuture<>());
        reset.handleEventFromOperator(0, 0, new RegistryReset.ColumnsChange());
        reset.checkpointCoordinator(2, new CompletableFuture<>());
        reset.subtaskReset(0, 2);
        assertThat(failures).isEmpty();

        reset.subtaskReset(0, 1);
        reset.resetToCheckpoint(1, new byte[0]);
        reset.subtaskReset(0, 1);
        assertThat(failures).singleElement().isNotInstanceOf(SuppressRestartsException.class);
    }

    @Test
    void aJobThatItEndsShowsTheWritersError() {
        Exception cause = new IllegalStateException("bad input");
        reset.handleEventFromOperator(0, 0, new RegistryReset.ColumnsChange());
        reset.executionAttemptFailed(0, 0, cause);

        reset.subtaskReset(0, OperatorCoordinator.NO_CHECKPOINT);

        assertThat(failures).singleElement().isInstanceOf(SuppressRestartsException.class);
        assertThat(failures.get(0)).hasSuppressedException(cause);
    }
}
