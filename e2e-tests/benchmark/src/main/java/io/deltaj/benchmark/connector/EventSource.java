package io.deltaj.benchmark.connector;

import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.LongFunction;

/**
 * Emits an {@link EventStream} on the task's thread. Readers know their share without splits and
 * cannot be restored, so the enumerator is borrowed and has nothing to do.
 */
public final class EventSource
        implements Source<RowData, NumberSequenceSplit, Collection<NumberSequenceSplit>> {
    /**
     * Gains a permit whenever a reader has emitted one commit's rows and waits for a checkpoint.
     */
    public static final Semaphore WAITING_READERS = new Semaphore(0);

    private static final long serialVersionUID = 1L;
    private static final int ROWS_PER_POLL = 1024;

    private final NumberSequenceSource borrowed = new NumberSequenceSource(0, 0);
    private final EventStream stream;

    public EventSource(EventStream stream) {
        this.stream = stream;
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.BOUNDED;
    }

    @Override
    public SourceReader<RowData, NumberSequenceSplit> createReader(SourceReaderContext context) {
        return new Reader(stream, context.getIndexOfSubtask(), context.currentParallelism());
    }

    @Override
    public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> createEnumerator(
            SplitEnumeratorContext<NumberSequenceSplit> context) {
        return borrowed.restoreEnumerator(context, List.of());
    }

    @Override
    public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> restoreEnumerator(
            SplitEnumeratorContext<NumberSequenceSplit> context,
            Collection<NumberSequenceSplit> state) {
        throw new UnsupportedOperationException("A benchmark job is never restored");
    }

    @Override
    public SimpleVersionedSerializer<NumberSequenceSplit> getSplitSerializer() {
        return borrowed.getSplitSerializer();
    }

    @Override
    public SimpleVersionedSerializer<Collection<NumberSequenceSplit>>
            getEnumeratorCheckpointSerializer() {
        return borrowed.getEnumeratorCheckpointSerializer();
    }

    private static final class Reader implements SourceReader<RowData, NumberSequenceSplit> {
        private final EventStream stream;
        private final LongFunction<RowData> rows;
        private final int readers;
        private long next;
        private int commit = 1;
        private CompletableFuture<Void> checkpointed = CompletableFuture.completedFuture(null);

        Reader(EventStream stream, int reader, int readers) {
            this.stream = stream;
            this.rows = stream.open();
            this.readers = readers;
            this.next = reader;
        }

        @Override
        public InputStatus pollNext(ReaderOutput<RowData> output) {
            if (!checkpointed.isDone()) {
                return InputStatus.NOTHING_AVAILABLE;
            }
            long end = stream.length() * commit / stream.commits();
            for (int i = 0; i < ROWS_PER_POLL && next < end; i++, next += readers) {
                output.collect(rows.apply(next));
            }
            if (next < end) {
                return InputStatus.MORE_AVAILABLE;
            }
            if (commit == stream.commits()) {
                return InputStatus.END_OF_INPUT;
            }
            commit++;
            checkpointed = new CompletableFuture<>();
            WAITING_READERS.release();
            return InputStatus.NOTHING_AVAILABLE;
        }

        @Override
        public List<NumberSequenceSplit> snapshotState(long checkpointId) {
            checkpointed.complete(null);
            return List.of();
        }

        @Override
        public CompletableFuture<Void> isAvailable() {
            return checkpointed;
        }

        @Override
        public void start() {}

        @Override
        public void addSplits(List<NumberSequenceSplit> splits) {}

        @Override
        public void notifyNoMoreSplits() {}

        @Override
        public void close() {}
    }
}
