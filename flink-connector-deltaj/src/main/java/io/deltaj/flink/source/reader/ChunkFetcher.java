package io.deltaj.flink.source.reader;

import io.deltaj.common.Threads;
import io.deltaj.flink.source.reader.SplitScanner.Fetched;
import io.deltaj.flink.source.split.PlannedSlice;

import org.apache.flink.util.ExceptionUtils;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Reads a few chunks ahead on its own thread, so that slow storage never delays a checkpoint, and
 * wakes the task when a chunk is ready. Call all methods from the task's thread.
 */
final class ChunkFetcher {
    private static final int CHUNKS_AHEAD = 3;
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

    private final SplitScanner scanner;
    private final ScheduledExecutorService thread;
    private final Deque<FutureTask<Optional<Fetched>>> prefetched = new ArrayDeque<>();
    private List<PlannedSlice> split = List.of();
    private volatile CompletableFuture<Void> wakeUpFuture = new CompletableFuture<>();

    ChunkFetcher(SplitScanner scanner, String threadName) {
        this.scanner = scanner;
        this.thread = Executors.newSingleThreadScheduledExecutor(Threads.named(threadName));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    void wakeEvery(long millis) {
        thread.scheduleWithFixedDelay(this::wake, millis, millis, TimeUnit.MILLISECONDS);
    }

    void wake() {
        wakeUpFuture.complete(null);
    }

    /**
     * Renews the wake-up future. Call it before looking for work, so that no later wake-up is lost.
     */
    void rearm() {
        if (wakeUpFuture.isDone()) {
            wakeUpFuture = new CompletableFuture<>();
        }
    }

    CompletableFuture<Void> wakeUpFuture() {
        return wakeUpFuture;
    }

    /** Discards the prefetched chunks, and starts to read a split. */
    void start(List<PlannedSlice> slices) {
        prefetched.forEach(fetch -> fetch.cancel(false));
        prefetched.clear();
        split = slices;
        while (prefetched.size() < CHUNKS_AHEAD) {
            fetchOne();
        }
    }

    boolean isReady() {
        return prefetched.getFirst().isDone();
    }

    /** Waits for at most this long, and returns whether the next chunk {@link #isReady}. */
    boolean awaitReady(long nanos) throws InterruptedException {
        if (nanos == 0) {
            return isReady();
        }
        try {
            prefetched.getFirst().get(nanos, TimeUnit.NANOSECONDS);
            return true;
        } catch (ExecutionException thrownByTake) {
            return true;
        } catch (TimeoutException e) {
            return false;
        }
    }

    /** Returns the next chunk once {@link #isReady}, or nothing at the end of the split. */
    Optional<Fetched> take() throws Exception {
        try {
            Optional<Fetched> chunk = prefetched.removeFirst().get();
            if (chunk.isPresent()) {
                fetchOne();
            }
            return chunk;
        } catch (ExecutionException e) {
            ExceptionUtils.rethrowException(e.getCause());
            throw e;
        }
    }

    private void fetchOne() {
        List<PlannedSlice> slices = split;
        FutureTask<Optional<Fetched>> fetch =
                new FutureTask<>(() -> scanner.next(slices)) {
                    @Override
                    protected void done() {
                        wake();
                    }
                };
        prefetched.addLast(fetch);
        thread.execute(fetch);
    }

    void close() throws IOException {
        Threads.stop(thread, CLOSE_TIMEOUT);
        scanner.close();
    }
}
