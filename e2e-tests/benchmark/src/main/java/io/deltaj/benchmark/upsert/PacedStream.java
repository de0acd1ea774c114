package io.deltaj.benchmark.upsert;

import io.deltaj.benchmark.Job;
import io.deltaj.benchmark.connector.EventStream;

import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;

/** A streaming job that commits 1,000 random keys twice a second, or as often as it can. */
final class PacedStream {
    private static final long UPSERTS_PER_COMMIT = 1000;
    private static final double PERIOD_SECONDS = 0.5;
    private static final int STARTING_COMMITS = 3;
    private static final int MAX_COMMITS = 100_000;

    private final EventStream upserts;
    private final Job job;
    private final AtomicInteger commits = new AtomicInteger();
    private final FutureTask<Boolean> pacing = new FutureTask<>(this::pace);
    private double lastStart;

    /** Returns when the stream is past its start. Its revisions follow those of the other job. */
    PacedStream(KeyedTable table, EventStream other) throws Exception {
        upserts =
                EventStream.upserts(
                                MAX_COMMITS * UPSERTS_PER_COMMIT,
                                table.keys,
                                table.keys,
                                MAX_COMMITS)
                        .after(other);
        job = table.upsert("streaming", upserts);
        for (int i = 0; i < STARTING_COMMITS; i++) {
            commitInTurn();
        }
        new Thread(pacing, "pacing").start();
    }

    int commits() {
        return commits.get();
    }

    void stop() throws Exception {
        job.cancel();
        pacing.get();
    }

    /** Returns the upserts that are known to be in the table. */
    EventStream committed() {
        return upserts.firstCommits(commits());
    }

    /** Returns those and the upserts of the commit that stopping may have cut short. */
    EventStream possiblyCommitted() {
        return upserts.firstCommits(commits() + 1);
    }

    private boolean pace() throws Exception {
        boolean running = true;
        while (running) {
            running = commitInTurn();
        }
        return true;
    }

    private boolean commitInTurn() throws Exception {
        Thread.sleep(Math.max(0, Math.round((lastStart + PERIOD_SECONDS - job.seconds()) * 1e3)));
        lastStart = job.seconds();
        if (!job.commit()) {
            return false;
        }
        commits.incrementAndGet();
        return true;
    }
}
