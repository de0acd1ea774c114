package io.deltaj.flink.sync.cdc;

import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.cdc.common.event.Event;
import org.apache.flink.cdc.common.event.SchemaChangeEvent;
import org.apache.flink.cdc.common.event.SchemaChangeEventTypeFamily;
import org.apache.flink.runtime.checkpoint.CheckpointException;
import org.apache.flink.runtime.checkpoint.CheckpointFailureReason;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.FutureTask;

/**
 * Declines a checkpoint that began before a change of columns and holds it nevertheless.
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

    static DataStream<Event> addTo(DataStream<Event> events) {
        SingleOutputStreamOperator<Event> checked =
                events.transform("Checkpoint veto", events.getType(), new CheckpointVeto());
        String uid = events.getTransformation().getUid();
        return uid == null ? checked : checked.uid(uid + ": checkpoint veto");
    }

    @Override
    public void processElement(StreamRecord<Event> element) throws IOException {
        // Every subtask gets every change, so one of them is enough.
        if (element.getValue() instanceof SchemaChangeEvent change
                && Arrays.asList(SchemaChangeEventTypeFamily.COLUMN).contains(change.getType())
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
