package io.deltaj.flink.sync;

import io.deltaj.common.Backoff;
import io.deltaj.common.Threads;

import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.util.function.SupplierWithException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.time.Duration;

/**
 * Tells the aggregator when a committer has made its restored commits.
 *
 * <p>Flink does not say when that is. But it hands them over right after it has created the
 * committer, and reads no file in between, so a pause shows the end. The report is repeated,
 * because the aggregator may start later.
 */
final class RestoreReport implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RestoreReport.class);
    private static final Backoff PAUSE = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(2));

    /** One look alone may follow a pause of the whole process. */
    private static final int QUIET_LOOKS = 2;

    private final RestoreGate gate;
    private final TaskInfo committer;
    private final Thread reporter;

    // Guarded by this.
    private boolean busy;
    private int quietLooks;

    RestoreReport(RestoreGate gate, TaskInfo committer) {
        this.gate = gate;
        this.committer = committer;
        this.reporter = Threads.named("deltaj-restore-report").newThread(this::report);
        reporter.start();
    }

    /** Runs restored commits. The committer is not done after a failure. */
    <T> T during(SupplierWithException<T, IOException> commits) throws IOException {
        synchronized (this) {
            busy = true;
            quietLooks = 0;
            gate.setDone(committer, false);
        }
        T result = commits.get();
        synchronized (this) {
            busy = false;
        }
        return result;
    }

    private void report() {
        try {
            for (int looks = 0; ; looks = look()) {
                PAUSE.sleepAfter(looks + 1, "the next report");
            }
        } catch (InterruptedIOException closed) {
            // Nobody waits for the report any more.
        }
    }

    private synchronized int look() {
        if (!busy && ++quietLooks >= QUIET_LOOKS) {
            try {
                gate.setDone(committer, true);
            } catch (UncheckedIOException e) {
                LOG.debug("The report did not reach the JobManager, and will be repeated", e);
            }
        }
        return quietLooks;
    }

    /** Ends the reports. It may be called again. */
    @Override
    public void close() {
        Threads.stop(reporter, Duration.ZERO, Threads.FOREVER);
    }
}
