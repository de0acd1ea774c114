package io.deltaj.flink.data.read;

import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.event.WatermarkEvent;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.RecordAttributes;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.OutputTag;

import java.lang.reflect.Field;

/**
 * Runs Flink's upsert materializer, and gives an update its row kinds back. The materializer sends
 * -U and +U on as -D and +I, and a sink that rejects the +I would leave the key without a row.
 *
 * <p>The materializer keeps its state in this operator's backend, so a job can be restored with or
 * without this wrapper.
 */
@Internal
public final class UpdateKeepingMaterializer extends AbstractStreamOperator<RowData>
        implements OneInputStreamOperator<RowData, RowData> {
    private static final long serialVersionUID = 1L;

    private final OneInputStreamOperator<RowData, RowData> materializer;

    /** The kind of the row that the materializer is processing. */
    private RowKind arrived = RowKind.INSERT;

    /** Throws if this Flink's operators cannot share their state. */
    public UpdateKeepingMaterializer(OneInputStreamOperator<RowData, RowData> materializer)
            throws NoSuchFieldException {
        stateHandlerField();
        this.materializer = materializer;
    }

    private static Field stateHandlerField() throws NoSuchFieldException {
        Field field = AbstractStreamOperator.class.getDeclaredField("stateHandler");
        field.setAccessible(true);
        return field;
    }

    @Override
    public void open() throws Exception {
        super.open();
        SimpleOperatorFactory.of(materializer)
                .createStreamOperator(
                        new StreamOperatorParameters<>(
                                getContainingTask(),
                                getOperatorConfig(),
                                new KindRestorer(),
                                this::getProcessingTimeService,
                                null,
                                null));
        stateHandlerField().set(materializer, stateHandler);
        ((AbstractStreamOperator<?>) materializer)
                .getRuntimeContext()
                .setKeyedStateStore(getKeyedStateStore());
        materializer.open();
    }

    @Override
    public void processElement(StreamRecord<RowData> change) throws Exception {
        arrived = change.getValue().getRowKind();
        materializer.processElement(change);
    }

    /** The materializer's output. It is given only rows, and so sends nothing else. */
    private final class KindRestorer implements Output<StreamRecord<RowData>> {
        @Override
        public void collect(StreamRecord<RowData> change) {
            RowData row = change.getValue();
            RowKind sent = row.getRowKind();
            if ((arrived == RowKind.UPDATE_BEFORE && sent == RowKind.DELETE)
                    || (arrived == RowKind.UPDATE_AFTER && sent == RowKind.INSERT)) {
                row.setRowKind(arrived);
            }
            output.collect(change);
            // The row may be in the materializer's state.
            row.setRowKind(sent);
        }

        @Override
        public <X> void collect(OutputTag<X> tag, StreamRecord<X> row) {
            output.collect(tag, row);
        }

        @Override
        public void emitWatermark(Watermark mark) {}

        @Override
        public void emitWatermark(WatermarkEvent mark) {}

        @Override
        public void emitWatermarkStatus(WatermarkStatus status) {}

        @Override
        public void emitLatencyMarker(LatencyMarker marker) {}

        @Override
        public void emitRecordAttributes(RecordAttributes attributes) {}

        @Override
        public void close() {}
    }
}
