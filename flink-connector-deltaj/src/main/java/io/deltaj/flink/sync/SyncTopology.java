package io.deltaj.flink.sync;

import io.deltaj.flink.sink.AggregatorStage;
import io.deltaj.flink.sink.mode.Shuffle;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.SyncMessage;
import io.deltaj.flink.sync.wire.Parcel;
import io.deltaj.flink.sync.wire.ParcelType;
import io.deltaj.flink.sync.wire.Unpacker;

import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;
import org.jspecify.annotations.Nullable;

import software.amazon.awssdk.core.interceptor.Context;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Builds the stages through Flink's sink interfaces. */
final class SyncTopology<T> extends DeltaSyncSink<T>
        implements SupportsPreWriteTopology<T>,
                SupportsPreCommitTopology<SyncMessage, SyncMessage>,
                SupportsCommitter<SyncMessage> {
    private static final long serialVersionUID = 1L;

    private final SyncSpec spec;
    private final FlatMapFunction<T, SyncEvent> toEvents;

    /** Set while Flink builds the job graph, before the sink is serialized. */
    private boolean checkpointed;

    /** The first stage, between the two calls that build the job graph. */
    private transient @Nullable List<Transformation<?>> eventSteps;

    SyncTopology(SyncSpec spec, FlatMapFunction<T, SyncEvent> toEvents) {
        this.spec = spec;
        this.toEvents = toEvents;
    }

    /** Flink's interface cannot say that the writers' records are parcels. */
    @Override
    @SuppressWarnings("unchecked")
    public DataStream<T> addPreWriteTopology(DataStream<T> input) {
        checkpointed = CommitStages.checkJob(spec, input);
        CommitStages.requireOneInput(this, input);
        List<DataStream<Parcel>> parts = partsOf(input).map(this::pack).toList();
        eventSteps = parts.stream().<Transformation<?>>map(DataStream::getTransformation).toList();
        return (DataStream<T>)
                Shuffle.byCode(
                        parts.stream().reduce(DataStream::union).orElseThrow(), Parcel::route);
    }

    /** The streams of a union may differ in parallelism. */
    @SuppressWarnings("unchecked")
    private Stream<DataStream<T>> partsOf(DataStream<T> input) {
        return input.getTransformation() instanceof UnionTransformation<T> union
                ? union.getInputs().stream()
                        .flatMap(
                                part ->
                                        partsOf(
                                                new DataStream<>(
                                                        input.getExecutionEnvironment(),
                                                        (Transformation<T>) part)))
                : Stream.of(input);
    }

    /**
     * With another parallelism than its input's, Flink would rebalance the records and lose their
     * order.
     */
    private DataStream<Parcel> pack(DataStream<T> input) {
        Transformation<T> source = input.getTransformation();
        DataStream<Parcel> parcels =
                (source instanceof PartitionTransformation ? input : input.forward())
                        .transform(
                                "Events",
                                new ParcelType(),
                                new EventOperator<>(
                                        input.getExecutionEnvironment().clean(toEvents),
                                        spec.names()));
        parcels.getTransformation()
                .setParallelism(source.getParallelism(), source.isParallelismConfigured());
        return parcels;
    }

    @Override
    @SuppressWarnings("unchecked")
    public SinkWriter<T> createWriter(WriterInitContext context) throws IOException {
        return (SinkWriter<T>) new Writer(new SyncSinkWriter(spec, checkpointed, context));
    }

    @Override
    public DataStream<CommittableMessage<SyncMessage>> addPreCommitTopology(
            DataStream<CommittableMessage<SyncMessage>> written) {
        Transformation<?> writer = AggregatorStage.writerOf(written.getTransformation());
        // The sink's uid shows only now, as the writer's.
        List<Transformation<?>> steps = Objects.requireNonNull(eventSteps);
        for (int i = 0; i < steps.size() && writer.getUid() != null; i++) {
            steps.get(i).setUid(writer.getUid() + ": events " + i);
        }
        return CommitStages.aggregate(spec, checkpointed, written);
    }

    @Override
    public Committer<SyncMessage> createCommitter(CommitterInitContext context) throws IOException {
        return CommitStages.createCommitter(spec, context);
    }

    @Override
    public SimpleVersionedSerializer<SyncMessage> getWriteResultSerializer() {
        return CommitStages.serializer();
    }

    @Override
    public SimpleVersionedSerializer<SyncMessage> getCommittableSerializer() {
        return CommitStages.serializer();
    }

    private static final class Writer implements CommittingSinkWriter<Parcel, SyncMessage> {
        private final Unpacker unpacker = new Unpacker();
        private final SyncSinkWriter events;

        Writer(SyncSinkWriter events) {
            this.events = events;
        }

        @Override
        public void write(Parcel parcel, Context context) throws IOException {
            SyncEvent event = unpacker.open(parcel);
            if (event != null) {
                events.write(event, context);
            }
        }

        @Override
        public void flush(boolean endOfInput) throws IOException {
            events.flush(endOfInput);
        }

        @Override
        public Collection<SyncMessage> prepareCommit() throws IOException {
            return events.prepareCommit();
        }

        @Override
        public void close() throws IOException {
            events.close();
        }
    }
}
