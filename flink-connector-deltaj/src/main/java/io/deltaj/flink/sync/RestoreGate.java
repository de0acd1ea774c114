package io.deltaj.flink.sync;

import io.deltaj.common.Backoff;
import io.deltaj.flink.sync.spec.SyncSpec;

import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.connector.sink2.InitContext;
import org.apache.flink.runtime.taskexecutor.GlobalAggregateManager;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.streaming.runtime.operators.sink.InitContextBase;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What one sink's tasks tell each other during a restore, through the JobManager.
 *
 * <p>Writers have no state, so they must not read a table while it lacks a commit of the restored
 * checkpoint. They wait until the gate is open. It starts closed, the aggregator opens it once it
 * has started and the tables are settled, and closes it again before it emits a commit, which is
 * when all writers have passed. So it depends neither on checkpoint ids nor on which operators got
 * state.
 */
final class RestoreGate {
    private static final Logger LOG = LoggerFactory.getLogger(RestoreGate.class);
    private static final Backoff POLL = new Backoff(Duration.ofMillis(5), Duration.ofMillis(500));
    private static final int POLLS_PER_WARNING = 60;

    private static final String OPEN = "open";

    /** With its index, the key of a committer that is done. The value is their number. */
    private static final String DONE = "done-";

    private final GlobalAggregateManager jobManager;
    private final String name;

    RestoreGate(SyncSpec spec, RuntimeContext task) {
        this(spec.id(), ((StreamingRuntimeContext) task).getGlobalAggregateManager());
    }

    RestoreGate(String sinkId, GlobalAggregateManager jobManager) {
        this.jobManager = jobManager;
        this.name = "deltaj-sync-" + sinkId;
    }

    /** Returns the gate of a writer or committer, whose contexts do not expose the JobManager. */
    static RestoreGate of(SyncSpec spec, InitContext context) {
        return new RestoreGate(spec, ((InitContextBase) context).getRuntimeContext());
    }

    void setOpen(boolean open) {
        update(Map.of(OPEN, open ? 1 : 0));
    }

    /** If the aggregator fails instead, Flink interrupts the wait. */
    void awaitOpen() throws InterruptedIOException {
        for (int polls = 1; !update(Map.of()).containsKey(OPEN); polls++) {
            if (polls % POLLS_PER_WARNING == 0) {
                LOG.warn(
                        "This writer is still waiting for the sink's aggregator to start, to check the restored tables, and to see their pending commits made.");
            }
            POLL.sleepAfter(polls, "the commits of the restored checkpoint");
        }
    }

    /** Reports whether a committer has made all its restored commits. */
    void setDone(TaskInfo committer, boolean done) {
        update(
                Map.of(
                        DONE + committer.getIndexOfThisSubtask(),
                        done ? committer.getNumberOfParallelSubtasks() : 0));
    }

    /** Forgets an earlier attempt's committers. Those that are alive repeat their reports. */
    void forgetCommitters() {
        update(
                update(Map.of()).keySet().stream()
                        .filter(key -> key.startsWith(DONE))
                        .collect(Collectors.toMap(key -> key, key -> 0)));
    }

    /** Whether a committer has yet to start, or to make its restored commits. */
    boolean isAnyCommitterBusy() {
        Map<String, Integer> board = update(Map.of());
        return !IntStream.range(0, board.getOrDefault(DONE + 0, 1))
                .allMatch(index -> board.containsKey(DONE + index));
    }

    private Map<String, Integer> update(Map<String, Integer> changes) {
        try {
            return jobManager.updateGlobalAggregate(name, changes, new Board());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Keeps the values that are not 0. It runs in the JobManager. */
    private static final class Board
            implements AggregateFunction<
                    Map<String, Integer>, Map<String, Integer>, Map<String, Integer>> {
        private static final long serialVersionUID = 1L;

        @Override
        public Map<String, Integer> createAccumulator() {
            return new HashMap<>();
        }

        @Override
        public Map<String, Integer> add(Map<String, Integer> changes, Map<String, Integer> board) {
            board.putAll(changes);
            board.values().removeIf(value -> value == 0);
            return board;
        }

        @Override
        public Map<String, Integer> getResult(Map<String, Integer> board) {
            return new HashMap<>(board);
        }

        @Override
        public Map<String, Integer> merge(Map<String, Integer> one, Map<String, Integer> other) {
            return add(other, one);
        }
    }
}
