package io.deltaj.flink.sink;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

import software.amazon.awssdk.core.interceptor.Context;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Runs the function of Flink's ChangelogNormalize so that an ordered sink gets every delete. That
 * function drops the delete of a key that it has not seen, and replaces any other by the key's last
 * row. Here a delete keeps the values that it has, such as its Kafka timestamp.
 */
final class DeleteKeepingNormalizer extends KeyedProcessFunction<RowData, RowData, RowData> {
    private static final long serialVersionUID = 1L;

    private final KeyedProcessFunction<RowData, RowData, RowData> normalizer;
    private final RowType rowType;
    private final RowData.FieldGetter[] getters;

    DeleteKeepingNormalizer(
            KeyedProcessFunction<RowData, RowData, RowData> normalizer, RowType rowType) {
        this.normalizer = normalizer;
        this.rowType = rowType;
        this.getters = new RowData.FieldGetter[rowType.getFieldCount()];
        Arrays.setAll(getters, i -> RowData.createFieldGetter(rowType.getTypeAt(i), i));
    }

    @Override
    public void open(OpenContext context) throws Exception {
        normalizer.setRuntimeContext(getRuntimeContext());
        normalizer.open(context);
    }

    @Override
    public void processElement(RowData change, Context context, Collector<RowData> out)
            throws Exception {
        if (change.getRowKind() != RowKind.DELETE) {
            normalizer.processElement(change, context, out);
            return;
        }
        List<RowData> last = new ArrayList<>(1);
        normalizer.processElement(change, context, new ListCollector<>(last));
        out.collect(last.isEmpty() ? change : completed(change, last.get(0)));
    }

    /** A field that is declared NOT NULL may read as zero where the delete has no value. */
    private RowData completed(RowData delete, RowData last) {
        GenericRowData row = new GenericRowData(RowKind.DELETE, getters.length);
        for (int i = 0; i < getters.length; i++) {
            boolean own = rowType.getTypeAt(i).isNullable() && !delete.isNullAt(i);
            row.setField(i, getters[i].getFieldOrNull(own ? delete : last));
        }
        return row;
    }

    @Override
    public void close() throws Exception {
        normalizer.close();
    }
}
