package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.source.plan.ReadStoppedException;
import io.deltaj.flink.source.plan.SlicePage;
import io.deltaj.flink.source.plan.SlicePage.Status;
import io.deltaj.flink.source.plan.SlicePlanner;
import io.deltaj.flink.source.query.SourceQuery;

import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

import java.util.concurrent.Callable;
import java.util.function.Consumer;

/**
 * Keeps the queue filled, with at most one planner call in flight. Results are applied only on the
 * coordinator's thread, so a checkpoint sees all of a page or none of it.
 */
final class SplitDiscovery implements AutoCloseable {
    private final SplitEnumeratorContext<?> context;
    private final SplitQueue queue;
    private final ReadCursor start;
    private final SlicePlanner planner;
    private final Runnable onProgress;
    private final int refillThreshold;
    private Status status = Status.MORE;
    private @Nullable ReadStoppedException stopError;
    private @Nullable ReadStoppedException restoreError;
    private boolean callInFlight;
    private long latestVersion;
    private long latestAtStart = -1;
    private long polledAt = System.nanoTime();
    private volatile boolean closed;

    SplitDiscovery(
            SourceQuery query,
            SplitEnumeratorContext<?> context,
            SplitQueue queue,
            Runnable onProgress) {
        this.context = context;
        this.queue = queue;
        this.start = queue.cursor();
        this.planner = new SlicePlanner(query, start);
        this.onProgress = onProgress;
        this.refillThreshold = query.options().get(DeltaOptions.SCAN_MAX_FILES_PER_POLL) / 2;
        this.latestVersion = query.range().latestVersion();
    }

    /** Plans the next page if there may be one and the queue is running low. */
    void refill() {
        if (status == Status.MORE && queue.slices() <= refillThreshold) {
            call(planner::next, this::accept);
        }
    }

    /**
     * Looks for new commits. If the queue is full, it only updates the latest version for the
     * metrics.
     */
    void poll() {
        if (status == Status.CAUGHT_UP) {
            status = Status.MORE;
        }
        refill();
        if (status == Status.MORE) {
            call(planner::findLatestVersion, version -> latestVersion = version);
        }
    }

    private void accept(SlicePage page) {
        queue.add(page);
        status = page.status();
        stopError = page.stopError();
        restoreError = page.restoreError();
        latestVersion = page.latestVersion();
        latestAtStart = latestAtStart < 0 ? latestVersion : latestAtStart;
    }

    private <T> void call(Callable<T> step, Consumer<T> handler) {
        if (callInFlight) {
            return;
        }
        callInFlight = true;
        context.callAsync(
                step,
                (result, failure) -> {
                    if (closed) {
                        return;
                    }
                    if (failure != null) {
                        ExceptionUtils.rethrow(failure);
                    }
                    callInFlight = false;
                    polledAt = System.nanoTime();
                    handler.accept(result);
                    onProgress.run();
                });
    }

    /**
     * Whether the first page has arrived, which shows that the table fits the query.
     *
     * @param oldest the cursor of the oldest unread split
     * @throws ReadStoppedException if restored splits do not fit the query
     */
    boolean isValidated(ReadCursor oldest) {
        if (restoreError != null && oldest.compareTo(start) < 0) {
            throw restoreError;
        }
        return latestAtStart >= 0;
    }

    Status status() {
        return status;
    }

    @Nullable ReadStoppedException stopError() {
        return stopError;
    }

    long latestVersion() {
        return latestVersion;
    }

    /** Returns the latest version as of the first page, or -1 before that page has arrived. */
    long latestAtStart() {
        return latestAtStart;
    }

    /** Returns the {@link System#nanoTime} of the last answer from the log. */
    long polledAt() {
        return polledAt;
    }

    @Override
    public void close() {
        closed = true;
        planner.close();
    }
}
