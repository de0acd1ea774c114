package io.deltaj.flink.sync.cdc;

import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.cdc.common.event.Event;
import org.apache.flink.cdc.common.event.FlushEvent;
import org.apache.flink.cdc.common.event.SchemaChangeEvent;
import org.apache.flink.cdc.common.event.SchemaChangeEventType;
import org.apache.flink.cdc.common.event.SchemaChangeEventTypeFamily;
import org.apache.flink.runtime.checkpoint.CheckpointException;
import org.apache.flink.runtime.checkpoint.CheckpointFailureReason;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.apache.flink.runtime.operators.coordination.OperatorEventGateway;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.CoordinatedOperatorFactory;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.FutureTask;

/**
 * Declines a checkpoint that began before a change of columns and holds it nevertheless. It also
 * reports such changes to {@link RegistryReset}.
 *
 * <p>Flink stores the state of Flink CDC's schema registry when a checkpoint begins, and the
 * source's offset later. After a restore from a checkpoint with a change in between, the registry
 * would never learn of that change. It would cast all later rows to the old schema, which silently
 * empties an added or renamed column. The next checkpoint has the change in both.
 */
final class CheckpointVeto extends AbstractStreamOperator<Event>
        implements OneInputStreamOperator<Event, Event> {
    private static final long serialVersionUID = 1L;

    /** By the JobManager's clock, as is a checkpoint's timestamp. */
    private long lastChange = Long.MIN_VALUE;

    private final transient OperatorEventGateway coordinator;

    private CheckpointVeto(StreamOperatorParameters<Event> parameters) {
        super(parameters);
        coordinator =
                parameters
                        .getOperatorEventDispatcher()
                        .getOperatorEventGateway(parameters.getStreamConfig().getOperatorID());
    }

    @Override
    public void processElement(StreamRecord<Event> element) throws IOException {
        if (element.getValue() instanceof FlushEvent flush
                && changesColumns(flush.getSchemaChangeEventType())) {
            coordinator.sendEventToCoordinator(new RegistryReset.ColumnsChange());
        }
        // Every subtask gets every change, so one of them is enough.
        if (element.getValue() instanceof SchemaChangeEvent change
                && changesColumns(change.getType())
                && getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0) {
            lastChange =
                    getRuntimeContext()
                            .getGlobalAggregateManager()
                            .updateGlobalAggregate("deltaj.clock", 0L, new JobManagerClock());
        }
        output.collect(element);
    }

    @Override
    public OperatorSnapshotFutures snapshotState(
            long checkpointId,
            long timestamp,
            CheckpointOptions options,
            CheckpointStreamFactory streams)
            throws Exception {
        OperatorSnapshotFutures snapshot =
                super.snapshotState(checkpointId, timestamp, options, streams);
        if (lastChange >= timestamp) {
            // In the asynchronous part and with this reason, it fails neither the task nor the job.
            snapshot.setOperatorStateRawFuture(
                    new FutureTask<>(
                            () -> {
                                throw new CheckpointException(
                                        "A table's columns changed during this checkpoint, so Flink CDC could not restore it. The next one will hold the change.",
                                        CheckpointFailureReason.CHECKPOINT_DECLINED_TASK_NOT_READY);
                            }));
        }
        return snapshot;
    }

    private static boolean changesColumns(SchemaChangeEventType type) {
        return Arrays.asList(SchemaChangeEventTypeFamily.COLUMN).contains(type);
    }

    static final class Maker extends AbstractStreamOperatorFactory<Event>
            implements OneInputStreamOperatorFactory<Event, Event>,
                    CoordinatedOperatorFactory<Event> {
        private static final long serialVersionUID = 1L;

        @Override
        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
        public <T extends StreamOperator<Event>> T createStreamOperator(
                StreamOperatorParameters<Event> parameters) {
            return (T) new CheckpointVeto(parameters);
        }

        @Override
        public Class<CheckpointVeto> getStreamOperatorClass(ClassLoader loader) {
            return CheckpointVeto.class;
        }

        @Override
        public OperatorCoordinator.Provider getCoordinatorProvider(String name, OperatorID id) {
            return new RegistryReset.Maker(id);
        }
    }

    /** Flink runs a global aggregate's function in the JobManager. */
    private static final class JobManagerClock implements AggregateFunction<Long, Long, Long> {
        private static final long serialVersionUID = 1L;

        @Override
        public Long createAccumulator() {
            return 0L;
        }

        @Override
        public Long add(Long ignored, Long before) {
            return System.currentTimeMillis();
        }

        @Override
        public Long getResult(Long now) {
            return now;
        }

        @Override
        public Long merge(Long one, Long other) {
            return Math.max(one, other);
        }
    }
}
