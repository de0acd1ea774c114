package io.deltaj.testing;

import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Lets jobs and background checkpoints end before JUnit deletes the folder that they write to.
 * Closing a query's result or cancelling through a job's client does not wait for the job's tasks.
 */
public final class AwaitBackgroundWork implements AfterEachCallback, AfterAllCallback {
    /** Set by the cluster, since a call from here would start one for tests that need none. */
    private static volatile Await.Check endJobs = () -> {};

    static void afterEachTest(Await.Check action) {
        endJobs = action;
    }

    /** Waits for the checksums, checkpoints and cleanup of all logs. */
    public static void logUpkeep() throws InterruptedException {
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().equals("deltaj-log-upkeep")) {
                thread.join(30_000);
            }
        }
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        endJobs.run();
        logUpkeep();
    }

    @Override
    public void afterAll(ExtensionContext context) throws Exception {
        afterEach(context);
    }
}
