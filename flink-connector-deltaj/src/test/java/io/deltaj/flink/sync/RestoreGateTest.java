package io.deltaj.flink.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.testing.Await;

import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.TaskInfoImpl;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.runtime.taskexecutor.GlobalAggregateManager;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;

class RestoreGateTest {
    private final AtomicBoolean losesARequest = new AtomicBoolean();
    private final RestoreGate gate = new RestoreGate("sink", new JobManager());

    @Test
    void committersAreBusyUntilAllOfThisAttemptAreDone() {
        gate.setDone(committer(0, 3), true);
        gate.setDone(committer(1, 3), true);
        assertThat(gate.isAnyCommitterBusy()).isTrue();
        gate.setDone(committer(2, 3), true);
        assertThat(gate.isAnyCommitterBusy()).isFalse();

        gate.forgetCommitters();
        gate.setDone(committer(0, 2), true);
        assertThat(gate.isAnyCommitterBusy()).isTrue();
        gate.setDone(committer(1, 2), true);
        assertThat(gate.isAnyCommitterBusy()).isFalse();
    }

    @Test
    void committerRepeatsItsReportAndTakesItBackWhileItCommits() throws IOException {
        try (RestoreReport report = new RestoreReport(gate, committer(0, 1))) {
            Await.until("it is done", () -> !gate.isAnyCommitterBusy());
            assertThat(report.during(gate::isAnyCommitterBusy)).isTrue();

            losesARequest.set(true);
            Await.until("the report is lost", () -> !losesARequest.get());
            Await.until("it is done again", () -> !gate.isAnyCommitterBusy());
        }
    }

    private static TaskInfo committer(int index, int of) {
        return new TaskInfoImpl("Committer", 128, index, of, 0);
    }

    private final class JobManager implements GlobalAggregateManager {
        private Object accumulator;

        @Override
        @SuppressWarnings("unchecked")
        public synchronized <I, A, O> O updateGlobalAggregate(
                String name, Object value, AggregateFunction<I, A, O> function) throws IOException {
            if (losesARequest.getAndSet(false)) {
                throw new IOException("The request timed out");
            }
            A known = accumulator == null ? function.createAccumulator() : (A) accumulator;
            accumulator = function.add((I) value, known);
            return function.getResult((A) accumulator);
        }
    }
}
