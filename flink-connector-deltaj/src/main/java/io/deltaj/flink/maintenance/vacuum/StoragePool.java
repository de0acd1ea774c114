package io.deltaj.flink.maintenance.vacuum;

import io.deltaj.common.TableError;
import io.deltaj.common.Threads;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;

/** A thread pool for blocking storage calls. Closing it stops the threads and waits for them. */
@Internal
public final class StoragePool implements AutoCloseable {
    static final int THREADS = 16;
    private static final Duration STOP_WAIT = Duration.ofMinutes(1);

    private final String table;
    private final ExecutorService threads =
            Executors.newFixedThreadPool(THREADS, Threads.named("deltaj-maintenance"));

    public StoragePool(String table) {
        this.table = table;
    }

    /** Returns the results in the order of the inputs, or throws the first failure. */
    public <T, R> List<R> map(List<T> inputs, Function<T, R> work) {
        List<Future<R>> futures =
                inputs.stream().map(input -> threads.<R>submit(() -> work.apply(input))).toList();
        List<R> results = new ArrayList<>();
        try {
            for (Future<R> future : futures) {
                results.add(future.get());
            }
        } catch (ExecutionException e) {
            ExceptionUtils.rethrow(ExceptionUtils.stripExecutionException(e));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw TableError.in(table, "its maintenance was interrupted")
                    .causedBy(e)
                    .remedy("Run it again");
        }
        return results;
    }

    @Override
    public void close() {
        Threads.stop(threads, STOP_WAIT);
    }
}
