package io.deltaj.benchmark.connector;

import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.types.logical.LogicalType;

import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** {@code 'connector' = 'benchmark'}: events when it is read, a checksum when it is written. */
public final class BenchmarkTableFactory
        implements DynamicTableSourceFactory, DynamicTableSinkFactory {
    /** Returns the WITH clause of a table of events. {@link EventStream} explains the arguments. */
    public static String events(String kind, long rows, long keys, long recent, int commits) {
        return "'connector' = 'benchmark', 'kind' = '%s', 'rows' = '%s', 'keys' = '%s', 'recent' = '%s', 'commits' = '%s'"
                .formatted(kind, rows, keys, recent, commits);
    }

    @Override
    public String factoryIdentifier() {
        return "benchmark";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        Map<String, String> options = context.getCatalogTable().getOptions();
        return new EventTable(
                new EventStream(
                        EventStream.Kind.valueOf(Objects.requireNonNull(options.get("kind"))),
                        Long.parseLong(Objects.requireNonNull(options.get("rows"))),
                        Long.parseLong(options.getOrDefault("keys", "0")),
                        Long.parseLong(options.getOrDefault("recent", "0")),
                        Integer.parseInt(options.getOrDefault("commits", "1"))));
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        return new ChecksumTable(context.getPhysicalRowDataType().getLogicalType());
    }

    private record EventTable(EventStream stream) implements ScanTableSource {
        @Override
        public ChangelogMode getChangelogMode() {
            return ChangelogMode.insertOnly();
        }

        @Override
        public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
            return SourceProvider.of(new EventSource(stream), 2);
        }

        @Override
        public DynamicTableSource copy() {
            return this;
        }

        @Override
        public String asSummaryString() {
            return "events";
        }
    }

    private record ChecksumTable(LogicalType rowType) implements DynamicTableSink {
        @Override
        public ChangelogMode getChangelogMode(ChangelogMode requested) {
            return ChangelogMode.insertOnly();
        }

        @Override
        public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
            return SinkV2Provider.of(new ChecksumSink(rowType));
        }

        @Override
        public DynamicTableSink copy() {
            return this;
        }

        @Override
        public String asSummaryString() {
            return "checksum";
        }
    }
}
