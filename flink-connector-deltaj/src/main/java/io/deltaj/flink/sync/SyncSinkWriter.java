package io.deltaj.flink.sync;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.SharedBudget;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.Step;
import io.deltaj.flink.sync.step.SyncMessage;
import io.deltaj.flink.sync.writer.ManyTableWriter;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;

import java.io.IOException;
import java.util.Collection;
import java.util.List;

/** The writing stage: connects one subtask's tables to Flink's barriers, metrics and memory. */
@Internal
public final class SyncSinkWriter implements CommittingSinkWriter<SyncEvent, SyncMessage> {

    private static final int EVENTS_PER_COUNT = 1024;

    private final ManyTableWriter tables;
    private final SharedBudget.Writer self;
    private final Counter eventsSent;
    private final Counter bytesSent;
    private final Counter rejected;
    private final Counter sendErrors;
    private final Counter skipped;
    private long events;
    private boolean inputEnded;

    /** It must get all events of its tables, and only those of selected source tables. */
    public SyncSinkWriter(SyncSpec spec, boolean checkpointed, WriterInitContext context)
            throws IOException {
        CommitStages.awaitRestoredCommits(spec, checkpointed, context);
        WriterResources resources =
                SharedBudget.OF_THIS_PROCESS.resourcesFor(context, spec.sharedOptions());
        boolean restarted = context.getTaskInfo().getAttemptNumber() > 0;
        this.tables =
                new ManyTableWriter(spec, resources, checkpointed, restarted, System::nanoTime);
        this.self = SharedBudget.Writer.of(context);

        SinkWriterMetricGroup metrics = context.metricGroup();
        this.eventsSent = metrics.getNumRecordsSendCounter();
        this.bytesSent = metrics.getNumBytesSendCounter();
        this.sendErrors = metrics.getNumRecordsSendErrorsCounter();
        this.rejected = metrics.counter("numRecordsRejected");
        this.skipped = metrics.counter("numRecordsSkipped");
        metrics.gauge("bufferLimitBytes", resources::memoryBudget);
        tables.gauges().forEach((name, value) -> metrics.gauge(name, value::getAsLong));
        // This comes last, because Flink does not close a writer whose constructor threw.
        SharedBudget.OF_THIS_PROCESS.add(self);
    }

    @Override
    public void write(SyncEvent event, Context context) throws IOException {
        tables.write(event);
        eventsSent.inc();
        if (++events % EVENTS_PER_COUNT == 0) {
            countLeftOut();
        }
    }

    /** Flink's counters may be changed only by the task's thread. */
    private void countLeftOut() {
        long newlyRejected = tables.rejectedEvents() - rejected.getCount();
        rejected.inc(newlyRejected);
        sendErrors.inc(newlyRejected);
        skipped.inc(tables.skippedEvents() - skipped.getCount());
    }

    @Override
    public void flush(boolean endOfInput) {
        inputEnded = endOfInput;
    }

    @Override
    public Collection<SyncMessage> prepareCommit() throws IOException {
        List<Step> steps = tables.flush(inputEnded);
        countLeftOut();
        for (Step step : steps) {
            if (step instanceof Step.Rows rows) {
                rows.flush().result().files().forEach(file -> bytesSent.inc(file.size()));
            }
        }
        return steps.isEmpty() ? List.of() : List.of(new SyncMessage.Written(steps));
    }

    @Override
    public void close() throws IOException {
        SharedBudget.OF_THIS_PROCESS.remove(self);
        tables.close();
    }
}
