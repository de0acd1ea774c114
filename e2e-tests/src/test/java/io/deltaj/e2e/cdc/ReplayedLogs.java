package io.deltaj.e2e.cdc;

import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.cdc.common.event.ChangeEvent;
import org.apache.flink.cdc.common.event.CreateTableEvent;
import org.apache.flink.cdc.common.event.Event;
import org.apache.flink.cdc.common.event.SchemaChangeEvent;
import org.apache.flink.cdc.common.schema.Schema;
import org.apache.flink.cdc.common.utils.SchemaUtils;
import org.apache.flink.cdc.runtime.typeutils.EventTypeInfo;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.runtime.checkpoint.MasterTriggerRestoreHook;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.checkpoint.WithMasterCheckpointHook;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.source.legacy.RichParallelSourceFunction;
import org.apache.flink.streaming.api.transformations.LegacySourceTransformation;
import org.apache.flink.util.function.SerializableSupplier;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A source that replays lists of events, each on one subtask and about one table at a time. After a
 * restore it first says the table's schema at its offset, as Flink CDC's sources do.
 */
@SuppressWarnings("deprecation")
final class ReplayedLogs extends RichParallelSourceFunction<Event>
        implements CheckpointedFunction, WithMasterCheckpointHook<Void> {
    /** How many events of each log may be sent. */
    static final AtomicInteger LIMIT = new AtomicInteger(Integer.MAX_VALUE);

    /** Counts the checkpoints for which Flink has stored the state of its coordinators. */
    static final AtomicInteger CHECKPOINTS_BEGUN = new AtomicInteger();

    /** The offset of each log in the running job. */
    static final Map<Integer, Integer> SENT = new ConcurrentHashMap<>();

    private final SerializableSupplier<List<List<Event>>> script;
    private final Map<Integer, Integer> offsets = new TreeMap<>();
    private transient List<List<Event>> logs;
    private transient ListState<int[]> state;
    private volatile boolean cancelled;

    private ReplayedLogs(SerializableSupplier<List<List<Event>>> script) {
        this.script = script;
    }

    static DataStream<Event> in(
            StreamExecutionEnvironment env, SerializableSupplier<List<List<Event>>> script) {
        SENT.clear();
        DataStreamSource<Event> source =
                env.addSource(new ReplayedLogs(script), new EventTypeInfo());
        // A batch job takes only bounded sources.
        ((LegacySourceTransformation<Event>) source.getTransformation())
                .setBoundedness(Boundedness.BOUNDED);
        return source.uid("source");
    }

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
        logs = script.get();
        TaskInfo task = getRuntimeContext().getTaskInfo();
        for (int log = task.getIndexOfThisSubtask();
                log < logs.size();
                log += task.getNumberOfParallelSubtasks()) {
            offsets.put(log, 0);
        }
        state =
                context.getOperatorStateStore()
                        .getUnionListState(new ListStateDescriptor<>("offsets", int[].class));
        state.get().forEach(pair -> offsets.replace(pair[0], pair[1]));
        SENT.putAll(offsets);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
        state.update(
                offsets.entrySet().stream()
                        .map(log -> new int[] {log.getKey(), log.getValue()})
                        .toList());
    }

    @Override
    public void run(SourceContext<Event> out) throws InterruptedException {
        Set<Integer> announced = new HashSet<>();
        boolean more = true;
        while (more && !cancelled) {
            more = false;
            boolean sent = false;
            for (int log : List.copyOf(offsets.keySet())) {
                List<Event> events = logs.get(log);
                int offset = offsets.get(log);
                more |= offset < events.size();
                if (offset < Math.min(events.size(), LIMIT.get())) {
                    synchronized (out.getCheckpointLock()) {
                        if (announced.add(log) && offset > 0) {
                            out.collect(schemaAfter(events.subList(0, offset)));
                        }
                        out.collect(events.get(offset));
                        offsets.put(log, offset + 1);
                    }
                    SENT.put(log, offset + 1);
                    sent = true;
                }
            }
            Thread.sleep(sent ? 1 : 10);
        }
    }

    private static CreateTableEvent schemaAfter(List<Event> events) {
        Schema schema = null;
        for (Event event : events) {
            if (event instanceof SchemaChangeEvent change) {
                schema = SchemaUtils.applySchemaChangeEvent(schema, change);
            }
        }
        return new CreateTableEvent(
                ((ChangeEvent) events.get(events.size() - 1)).tableId(), schema);
    }

    @Override
    public void cancel() {
        cancelled = true;
    }

    @Override
    public MasterTriggerRestoreHook<Void> createMasterTriggerRestoreHook() {
        return new MasterTriggerRestoreHook<>() {
            @Override
            public String getIdentifier() {
                return "count";
            }

            @Override
            public CompletableFuture<Void> triggerCheckpoint(
                    long id, long time, Executor executor) {
                CHECKPOINTS_BEGUN.incrementAndGet();
                return null;
            }

            @Override
            public void restoreCheckpoint(long id, Void nothing) {}

            @Override
            public SimpleVersionedSerializer<Void> createCheckpointDataSerializer() {
                return null;
            }
        };
    }
}
