package io.deltaj.flink.data.write;

import io.deltaj.common.Threads;
import io.deltaj.flink.data.file.RollingWriter;

import org.apache.flink.util.ExceptionUtils;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Finishes a few files in parallel during one flush. Each waits for a sync or an upload, and with
 * many partitions those waits would add up to most of a checkpoint.
 */
final class FileFinisher implements AutoCloseable {
    static final int THREADS = 8;

    private final ExecutorService threads =
            Executors.newFixedThreadPool(THREADS, Threads.named("deltaj-flush"));
    private final Deque<Future<?>> pending = new ArrayDeque<>();

    /** The writer must not be touched again before {@link #awaitAll} or {@link #close} returns. */
    void finish(RollingWriter writer) throws IOException {
        if (pending.size() == THREADS) {
            awaitOldest();
        }
        pending.add(
                threads.submit(
                        () -> {
                            writer.finishFile();
                            return writer;
                        }));
    }

    /** Returns when every file is durable, or throws the first failure. */
    void awaitAll() throws IOException {
        while (!pending.isEmpty()) {
            awaitOldest();
        }
    }

    private void awaitOldest() throws IOException {
        try {
            pending.remove().get();
        } catch (ExecutionException e) {
            ExceptionUtils.rethrowIOException(ExceptionUtils.stripExecutionException(e));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while files were being finished.");
        }
    }

    /** Waits for the threads even if interrupted, since the caller goes on to close the writers. */
    @Override
    public void close() {
        Threads.stop(threads, Threads.FOREVER, Threads.FOREVER);
    }
}
