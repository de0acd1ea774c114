package io.deltaj.flink.table.compat;

import io.deltaj.flink.table.sink.DeltaTableSink;

import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.sink.abilities.SupportsOverwrite;
import org.apache.flink.table.connector.sink.abilities.SupportsPartitioning;
import org.apache.flink.table.connector.sink.abilities.SupportsTargetColumnWriting;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.util.Map;
import java.util.Optional;

/** Inserts through a sink whose operators get the uid and the name that the DDL asks for. */
record NamedSink(DeltaTableSink sink, @Nullable String uid, @Nullable String name)
        implements DynamicTableSink,
                SupportsPartitioning,
                SupportsOverwrite,
                SupportsTargetColumnWriting {

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        return sink.getChangelogMode(requested);
    }

    @Override
    public void applyStaticPartition(Map<String, String> partition) {
        sink.applyStaticPartition(partition);
    }

    @Override
    public void applyOverwrite(boolean enabled) {
        sink.applyOverwrite(enabled);
    }

    @Override
    public boolean applyTargetColumns(int[][] targets) {
        return sink.applyTargetColumns(targets);
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        SinkRuntimeProvider provider = sink.getSinkRuntimeProvider(context);
        if (!(provider instanceof SinkV2Provider plain)) {
            return provider;
        }
        return new DataStreamSinkProvider() {
            @Override
            public DataStreamSink<?> consumeDataStream(
                    ProviderContext plan, DataStream<RowData> rows) {
                DataStreamSink<RowData> end = rows.sinkTo(plain.createSink());
                Optional.ofNullable(uid).or(() -> plan.generateUid("sink")).ifPresent(end::uid);
                end.name(name == null ? sink.asSummaryString() : name);
                getParallelism()
                        .ifPresentOrElse(
                                end::setParallelism,
                                () ->
                                        end.getTransformation()
                                                .setParallelism(rows.getParallelism(), false));
                return end;
            }

            @Override
            public Optional<Integer> getParallelism() {
                return plain.getParallelism();
            }
        };
    }

    @Override
    public DynamicTableSink copy() {
        return new NamedSink(sink.copy(), uid, name);
    }

    @Override
    public String asSummaryString() {
        return sink.asSummaryString();
    }
}
