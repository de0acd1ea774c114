package io.deltaj.flink.source.enumerator;

import io.deltaj.flink.offset.ReadCursor;
import io.deltaj.flink.source.split.CoordinatorEvents;
import io.deltaj.flink.source.split.DeltaSplit;

import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Tracks what each reader is doing. Nothing is checkpointed, since a restarted reader reports
 * again.
 */
final class ReaderTracker {
    private final SplitEnumeratorContext<DeltaSplit> context;
    private final Set<Integer> started = new HashSet<>();
    private final Set<Integer> restoring = new HashSet<>();
    private final Set<Integer> waiting = new LinkedHashSet<>();
    private final Set<Integer> ended = new HashSet<>();
    private final Map<Integer, ReadCursor> splitStarts = new HashMap<>();

    ReaderTracker(SplitEnumeratorContext<DeltaSplit> context) {
        this.context = context;
    }

    void forget(int subtask) {
        List.of(started, restoring, waiting, ended).forEach(set -> set.remove(subtask));
        splitStarts.remove(subtask);
    }

    void readerStarted(int subtask, @Nullable ReadCursor restored) {
        started.add(subtask);
        if (restored != null) {
            splitStarts.put(subtask, restored);
            restoring.add(subtask);
        }
    }

    /** Lets the readers start on the splits that they restored. */
    void approveRestores() {
        for (int subtask : restoring) {
            if (context.registeredReaders().containsKey(subtask)) {
                context.sendEventToSourceReader(subtask, new CoordinatorEvents.RestoreApproved());
            }
        }
        restoring.clear();
    }

    void request(int subtask) {
        splitStarts.remove(subtask);
        if (!ended.contains(subtask)) {
            waiting.add(subtask);
        }
    }

    /** Returns the readers without work, longest waiting first. */
    List<Integer> waiting() {
        if (!waiting.isEmpty()) {
            // Flink unregisters a failed reader at once, and tells the enumerator only later.
            waiting.retainAll(context.registeredReaders().keySet());
        }
        return List.copyOf(waiting);
    }

    void assign(int subtask, DeltaSplit split) {
        waiting.remove(subtask);
        splitStarts.put(subtask, split.cursor());
        context.assignSplit(split, subtask);
    }

    /** Returns the readers that can receive an event. */
    List<Integer> running() {
        Set<Integer> registered = context.registeredReaders().keySet();
        return started.stream().filter(s -> registered.contains(s) && !ended.contains(s)).toList();
    }

    void send(int subtask, SourceEvent event) {
        context.sendEventToSourceReader(subtask, event);
    }

    int count() {
        return context.currentParallelism();
    }

    void end(int subtask) {
        waiting.remove(subtask);
        ended.add(subtask);
        context.signalNoMoreSplits(subtask);
    }

    boolean allStarted() {
        return all(started::contains);
    }

    /** Whether every assigned row has been emitted. */
    boolean allDrained() {
        return allDrainedOr(subtask -> false);
    }

    /** Like {@link #allDrained}, but not counting some readers. */
    boolean allDrainedOr(IntPredicate ignored) {
        Set<Integer> idle = Set.copyOf(waiting());
        return all(s -> idle.contains(s) || ended.contains(s) || ignored.test(s));
    }

    /** Returns the subtasks that may hold work. */
    Set<Integer> notEnded() {
        return IntStream.range(0, context.currentParallelism())
                .filter(subtask -> !ended.contains(subtask))
                .boxed()
                .collect(Collectors.toSet());
    }

    /** Returns the oldest among a cursor and the starts of the splits that are being read. */
    ReadCursor oldest(ReadCursor unassigned) {
        return splitStarts.values().stream().reduce(unassigned, ReadCursor::min);
    }

    // A batch job may not know its parallelism before the first reader has started.
    private boolean all(IntPredicate condition) {
        return !started.isEmpty()
                && IntStream.range(0, context.currentParallelism()).allMatch(condition);
    }
}
