package io.deltaj.flink.table.sync;

import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.abilities.SupportsTargetColumnWriting;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/** Plans an INSERT into a {@code deltaj-sync} table. Only the running job changes anything. */
record SyncTableSink(SyncDeclaration declared)
        implements DynamicTableSink, SupportsTargetColumnWriting {
    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        // The first call in which an error can leave the options unprinted.
        declared.sink();
        if (!requested.containsOnly(RowKind.INSERT)) {
            throw declared.invalid(
                            "it takes each event once and unparsed, but the query has updates")
                    .remedy(
                            "Read the topics with 'connector' = 'kafka' and the 'raw' format for key and value, and do not aggregate them");
        }
        return ChangelogMode.insertOnly();
    }

    @Override
    public boolean applyTargetColumns(int[][] targets) {
        if (targets.length == 1) {
            throw declared.invalid("the INSERT does not give both `key` and `value`")
                    .remedy("Pass each Kafka record's key too, which tells a table's primary key");
        }
        return false;
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        Sink<RowData> sink = declared.sink();
        return new DataStreamSinkProvider() {
            @Override
            public DataStreamSink<?> consumeDataStream(
                    ProviderContext planner, DataStream<RowData> input) {
                new InputOrder(declared, input.getExecutionEnvironment().getParallelism())
                        .keep(input.getTransformation());
                DataStreamSink<RowData> added = input.sinkTo(sink).name(asSummaryString());
                planner.generateUid("sync").ifPresent(added::uid);
                return added;
            }
        };
    }

    @Override
    public DynamicTableSink copy() {
        return new SyncTableSink(declared);
    }

    @Override
    public String asSummaryString() {
        return SyncTableFactory.IDENTIFIER + " " + declared.name();
    }
}
