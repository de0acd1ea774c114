package io.deltaj.flink.data.read;

import org.apache.flink.annotation.Internal;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

/** Takes the place of Flink's upsert materializer, and passes every change on as it came. */
@Internal
public final class BypassedMaterializer extends AbstractStreamOperator<RowData>
        implements OneInputStreamOperator<RowData, RowData> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(StreamRecord<RowData> change) {
        output.collect(change);
    }
}
