package io.deltaj.testing;

import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Lets background checkpoints finish before JUnit deletes the folder that they go to. */
public final class AwaitLogUpkeep implements AfterEachCallback, AfterAllCallback {
    @Override
    public void afterEach(ExtensionContext context) throws InterruptedException {
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().equals("deltaj-log-upkeep")) {
                thread.join(30_000);
            }
        }
    }

    @Override
    public void afterAll(ExtensionContext context) throws InterruptedException {
        afterEach(context);
    }
}
