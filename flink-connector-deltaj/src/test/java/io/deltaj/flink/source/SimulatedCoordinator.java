package io.deltaj.flink.source;

import io.deltaj.flink.source.split.DeltaSplit;

import org.apache.flink.api.connector.source.ReaderInfo;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.metrics.groups.SplitEnumeratorMetricGroup;
import org.apache.flink.metrics.testutils.MetricListener;
import org.apache.flink.runtime.metrics.groups.InternalSplitEnumeratorMetricGroup;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** An enumerator's context, whose asynchronous calls run when a test says so. */
final class SimulatedCoordinator implements SplitEnumeratorContext<DeltaSplit> {
    private final List<SimulatedReader> readers;
    private final int parallelism;
    private final MetricListener metrics = new MetricListener();
    private final Deque<Callable<Runnable>> calls = new ArrayDeque<>();
    private final Deque<Runnable> answers = new ArrayDeque<>();
    private final List<Assignment> uncheckpointed = new ArrayList<>();
    private final List<Boolean> backlog = new ArrayList<>();
    private Runnable periodic = () -> {};
    private long lastBarrier;
    private volatile boolean inCall;

    private record Assignment(long afterBarrier, int subtask, DeltaSplit split) {}

    SimulatedCoordinator(List<SimulatedReader> readers, int parallelism) {
        this.readers = readers;
        this.parallelism = parallelism;
    }

    void tick() {
        periodic.run();
    }

    /** Runs the next call, and keeps its answer from the enumerator for now. */
    boolean runCall() {
        Callable<Runnable> call = calls.poll();
        if (call != null) {
            inCall = true;
            try {
                answers.add(call.call());
            } catch (Exception e) {
                throw new AssertionError(e);
            } finally {
                inCall = false;
            }
        }
        return call != null;
    }

    /** Hands one answer to the enumerator, and says whether there was any. */
    boolean finishCall() {
        if (answers.isEmpty() && !runCall()) {
            return false;
        }
        answers.remove().run();
        return true;
    }

    /** Whether the code that runs now would run on Flink's worker thread. */
    boolean isInCall() {
        return inCall;
    }

    void barrier(long checkpointId) {
        lastBarrier = checkpointId;
    }

    void completed(long checkpointId) {
        uncheckpointed.removeIf(assignment -> assignment.afterBarrier() < checkpointId);
    }

    List<DeltaSplit> takeBack(int subtask) {
        List<Assignment> lost =
                uncheckpointed.stream().filter(a -> a.subtask() == subtask).toList();
        uncheckpointed.removeAll(lost);
        return lost.stream().map(Assignment::split).toList();
    }

    List<Boolean> backlogFlags() {
        return backlog;
    }

    long gauge(String name) {
        return metrics.<Long>getGauge("enumerator", name).orElseThrow().getValue();
    }

    @Override
    public SplitEnumeratorMetricGroup metricGroup() {
        return new InternalSplitEnumeratorMetricGroup(metrics.getMetricGroup());
    }

    @Override
    public void sendEventToSourceReader(int subtask, SourceEvent event) {
        readers.get(subtask).receive(event);
    }

    @Override
    public int currentParallelism() {
        return parallelism;
    }

    @Override
    public Map<Integer, ReaderInfo> registeredReaders() {
        return IntStream.range(0, readers.size())
                .boxed()
                .collect(Collectors.toMap(i -> i, i -> new ReaderInfo(i, "localhost")));
    }

    @Override
    public void assignSplits(SplitsAssignment<DeltaSplit> assignment) {
        assignment
                .assignment()
                .forEach(
                        (subtask, splits) -> {
                            splits.forEach(
                                    s ->
                                            uncheckpointed.add(
                                                    new Assignment(lastBarrier, subtask, s)));
                            readers.get(subtask).add(splits);
                        });
    }

    @Override
    public void signalNoMoreSplits(int subtask) {
        readers.get(subtask).noMoreSplits();
    }

    @Override
    public <T> void callAsync(Callable<T> callable, BiConsumer<T, Throwable> handler) {
        calls.add(
                () -> {
                    try {
                        T result = callable.call();
                        return () -> handler.accept(result, null);
                    } catch (Exception e) {
                        return () -> handler.accept(null, e);
                    }
                });
    }

    @Override
    public <T> void callAsync(
            Callable<T> callable, BiConsumer<T, Throwable> handler, long delay, long period) {
        periodic = () -> callAsync(callable, handler);
    }

    @Override
    public void runInCoordinatorThread(Runnable runnable) {
        answers.add(runnable);
    }

    @Override
    public void setIsProcessingBacklog(boolean isProcessingBacklog) {
        backlog.add(isProcessingBacklog);
    }
}
