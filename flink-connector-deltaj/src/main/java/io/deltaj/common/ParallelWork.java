package io.deltaj.common;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Collection;
import java.util.Queue;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Works on many items with a few threads, so that their waits for a store overlap. */
@Internal
public final class ParallelWork {
    private ParallelWork() {}

    /** What is done with each item. */
    public interface Action<T> {
        void accept(T item) throws IOException;
    }

    /**
     * Starts the items in their order, and returns when all are done. The first failure, or an
     * interrupt of the caller, interrupts the running items and drops the rest. However it ends, no
     * thread uses an item afterwards. A single item runs on the caller's thread.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The completion service hands them over.
    public static <T> void forEach(
            Collection<T> items, int maxThreads, String threadName, Action<T> action)
            throws IOException {
        int count = Math.min(maxThreads, items.size());
        Queue<T> left = new ConcurrentLinkedQueue<>(items);
        if (count <= 1) {
            work(left, action);
            return;
        }
        ExecutorService threads = Executors.newFixedThreadPool(count, Threads.named(threadName));
        try {
            CompletionService<Boolean> ended = new ExecutorCompletionService<>(threads);
            for (int i = 0; i < count; i++) {

                ended.submit(
                        () -> {
                            work(left, action);
                            return true;
                        });
            }
            for (int i = 0; i < count; i++) {
                Threads.await(ended.take());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while waiting for " + threadName);
        } finally {
            left.clear();
            Threads.stop(threads, Threads.FOREVER);
        }
    }

    private static <T> void work(Queue<T> left, Action<T> action) throws IOException {
        for (T item = left.poll(); item != null; item = left.poll()) {
            action.accept(item);
        }
    }
}
