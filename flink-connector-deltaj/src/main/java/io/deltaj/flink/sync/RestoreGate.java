package io.deltaj.flink.sync;

import io.deltaj.common.Backoff;
import io.deltaj.flink.sync.spec.SyncSpec;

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
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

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

    /** A committer that has not repeated its report for this long has died. */
    static final Duration REPORT_LIFETIME = Duration.ofSeconds(30);

    private static final String OPEN = "open";
    private static final String BUSY = "committer-";

    private final GlobalAggregateManager jobManager;
    private final String name;

    RestoreGate(SyncSpec spec, RuntimeContext task) {
        this.jobManager = ((StreamingRuntimeContext) task).getGlobalAggregateManager();
        this.name = "deltaj-sync-" + spec.id();
    }

    /** Returns the gate of a writer or committer, whose contexts do not expose the JobManager. */
    static RestoreGate of(SyncSpec spec, InitContext context) {
        return new RestoreGate(spec, ((InitContextBase) context).getRuntimeContext());
    }

    void setOpen(boolean open) {
        update(Map.of(OPEN, open));
    }

    /** If the aggregator fails instead, Flink interrupts the wait. */
    void awaitOpen() throws InterruptedIOException {
        for (int polls = 1; !update(Map.of()).contains(OPEN); polls++) {
            if (polls % POLLS_PER_WARNING == 0) {
                LOG.warn(
                        "This writer is still waiting for the sink's aggregator to start, to check the restored tables, and to see their pending commits made.");
            }
            POLL.sleepAfter(polls, "the commits of the restored checkpoint");
        }
    }

    /** Reports whether a committer is making restored commits. */
    void setBusy(int committer, boolean busy) {
        update(Map.of(BUSY + committer, busy));
    }

    boolean isAnyCommitterBusy() {
        return update(Map.of()).stream().anyMatch(flag -> flag.startsWith(BUSY));
    }

    private Set<String> update(Map<String, Boolean> changes) {
        try {
            return jobManager.updateGlobalAggregate(name, changes, new Flags());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Keeps the flags that are set, with the time of their last report. It runs in the JobManager.
     */
    private static final class Flags
            implements AggregateFunction<Map<String, Boolean>, Map<String, Long>, Set<String>> {
        private static final long serialVersionUID = 1L;

        @Override
        public Map<String, Long> createAccumulator() {
            return new HashMap<>();
        }

        @Override
        public Map<String, Long> add(Map<String, Boolean> changes, Map<String, Long> flags) {
            long now = System.nanoTime();
            changes.forEach((flag, set) -> flags.compute(flag, (any, old) -> set ? now : null));
            flags.entrySet()
                    .removeIf(
                            flag ->
                                    flag.getKey().startsWith(BUSY)
                                            && now - flag.getValue() > REPORT_LIFETIME.toNanos());
            return flags;
        }

        @Override
        public Set<String> getResult(Map<String, Long> flags) {
            return new HashSet<>(flags.keySet());
        }

        @Override
        public Map<String, Long> merge(Map<String, Long> one, Map<String, Long> other) {
            one.putAll(other);
            return one;
        }
    }
}
