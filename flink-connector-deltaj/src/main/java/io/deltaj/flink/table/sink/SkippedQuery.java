package io.deltaj.flink.table.sink;

import io.deltaj.flink.options.TableRef;

import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.data.RowData;

/**
 * Replaces the query of CREATE TABLE IF NOT EXISTS AS when the table exists. Flink always submits a
 * job, so this is a job that ends at once. Running the query and discarding its rows would move its
 * sources' committed offsets, and might never end.
 */
record SkippedQuery(TableRef table) implements DataStreamSinkProvider {
    @Override
    public DataStreamSink<?> consumeDataStream(ProviderContext plan, DataStream<RowData> unused) {
        return unused.getExecutionEnvironment()
                .fromSequence(0, 0)
                .setParallelism(1)
                .name("Table %s exists".formatted(table))
                .sinkTo(new DiscardingSink<>())
                .setParallelism(1)
                .name("Nothing to write");
    }
}
