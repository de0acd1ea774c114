package io.deltaj.benchmark.cpu;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The CPU time, at one moment, of every thread that is a Flink task or descends from one, whether
 * it still runs or not. It needs the {@link ThreadAgent}.
 */
public final class ThreadTimes {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final Map<Long, Usage> KNOWN = new ConcurrentHashMap<>();

    private final Map<Long, Usage> byId = new HashMap<>();

    /** A thread, and the task that started it. A task's own thread has the name of the task. */
    record Usage(String thread, String task, long nanos) {
        Usage withNanos(long other) {
            return new Usage(thread, task, other);
        }
    }

    private ThreadTimes() {}

    /** Runs on the thread that starts another. */
    public static void starting(Thread thread) {
        Usage starter = KNOWN.get(Thread.currentThread().getId());
        if (StackWalker.getInstance()
                .walk(
                        frames ->
                                frames.anyMatch(
                                        frame ->
                                                frame.getMethodName().equals("startTaskThread")))) {
            KNOWN.put(thread.getId(), new Usage(thread.getName(), thread.getName(), 0));
        } else if (starter != null) {
            KNOWN.put(thread.getId(), new Usage(thread.getName(), starter.task(), 0));
        }
    }

    /** Runs on the thread that ends. */
    public static void ending(Thread thread) {
        KNOWN.computeIfPresent(
                thread.getId(), (id, usage) -> usage.withNanos(THREADS.getCurrentThreadCpuTime()));
    }

    public static ThreadTimes now() {
        ThreadTimes times = new ThreadTimes();
        for (long id : KNOWN.keySet()) {
            // In this order, a thread that ends meanwhile has its time in one of the two.
            long running = THREADS.getThreadCpuTime(id);
            Usage usage = Objects.requireNonNull(KNOWN.get(id));
            times.byId.put(id, usage.withNanos(Math.max(running, usage.nanos())));
        }
        return times;
    }

    List<Usage> since(ThreadTimes earlier) {
        Map<Long, Usage> spent = new HashMap<>(byId);
        earlier.byId.forEach(
                (id, before) ->
                        spent.computeIfPresent(
                                id,
                                (same, usage) -> usage.withNanos(usage.nanos() - before.nanos())));
        return spent.values().stream().filter(usage -> usage.nanos() > 0).toList();
    }
}
