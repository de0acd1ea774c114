package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.offset.Cursor;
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
 * Keeps the queue filled, with one planner call in flight at a time. Its results take effect only
 * on the coordinator's thread, so a checkpoint sees all of a page or none of it.
 */
final class SplitDiscovery implements AutoCloseable {
    private final SplitEnumeratorContext<?> context;
    private final SplitQueue queue;
    private final Cursor start;
    private final SlicePlanner planner;
    private final Runnable onProgress;
    private final int lowWater;
    private Status status = Status.MORE;
    private @Nullable ReadStoppedException stop;
    private @Nullable ReadStoppedException beforeStart;
    private boolean busy;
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
        this.lowWater = query.options().get(DeltaOptions.SCAN_MAX_FILES_PER_POLL) / 2;
        this.latestVersion = query.range().latestVersion();
    }

    /** Plans on, if more may exist and the readers have made room. */
    void refill() {
        if (status == Status.MORE && queue.slices() <= lowWater) {
            call(planner::next, this::accept);
        }
    }

    /** Looks for new commits. Under back pressure it only learns how far behind the read is. */
    void poll() {
        if (status == Status.CAUGHT_UP) {
            status = Status.MORE;
        }
        refill();
        if (status == Status.MORE) {
            call(planner::probe, version -> latestVersion = version);
        }
    }

    private void accept(SlicePage page) {
        queue.add(page);
        status = page.status();
        stop = page.stop();
        beforeStart = page.beforeStart();
        latestVersion = page.latestVersion();
        latestAtStart = latestAtStart < 0 ? latestVersion : latestAtStart;
    }

    private <T> void call(Callable<T> step, Consumer<T> handler) {
        if (busy) {
            return;
        }
        busy = true;
        context.callAsync(
                step,
                (result, failure) -> {
                    if (closed) {
                        return;
                    }
                    if (failure != null) {
                        ExceptionUtils.rethrow(failure);
                    }
                    busy = false;
                    polledAt = System.nanoTime();
                    handler.accept(result);
                    onProgress.run();
                });
    }

    /**
     * Tells whether the first page has shown that the table fits the query. It throws if that is
     * not so for restored splits, which start at {@code oldest}.
     */
    boolean hasVetted(Cursor oldest) {
        if (beforeStart != null && oldest.compareTo(start) < 0) {
            throw beforeStart;
        }
        return latestAtStart >= 0;
    }

    Status status() {
        return status;
    }

    @Nullable ReadStoppedException stop() {
        return stop;
    }

    long latestVersion() {
        return latestVersion;
    }

    /** Returns the newest version that the first page knew of, or before that -1. */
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
