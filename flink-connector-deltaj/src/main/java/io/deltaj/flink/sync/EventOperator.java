package io.deltaj.flink.sync;

import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.TargetNames;
import io.deltaj.flink.sync.wire.Packer;
import io.deltaj.flink.sync.wire.Parcel;

import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.metrics.Counter;
import org.apache.flink.streaming.api.operators.AbstractUdfStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

import java.util.Objects;

/**
 * The first stage: runs the job's function beside its input, and sends the events to their writers.
 */
final class EventOperator<T>
        extends AbstractUdfStreamOperator<Parcel, FlatMapFunction<T, SyncEvent>>
        implements OneInputStreamOperator<T, Parcel> {
    private static final long serialVersionUID = 1L;

    private final TargetNames names;
    private transient @Nullable Collector<SyncEvent> events;

    EventOperator(FlatMapFunction<T, SyncEvent> function, TargetNames names) {
        super(function);
        this.names = names;
    }

    @Override
    public void open() throws Exception {
        super.open();
        Counter excluded = getMetricGroup().counter("numEventsExcluded");
        Packer packer = new Packer(names, parcel -> output.collect(new StreamRecord<>(parcel)));
        events =
                new Collector<>() {
                    @Override
                    public void collect(SyncEvent event) {
                        if (!packer.send(event)) {
                            excluded.inc();
                        }
                    }

                    @Override
                    public void close() {}
                };
    }

    @Override
    public void processElement(StreamRecord<T> element) throws Exception {
        userFunction.flatMap(element.getValue(), Objects.requireNonNull(events));
    }
}
