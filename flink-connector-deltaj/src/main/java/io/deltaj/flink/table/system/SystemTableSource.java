package io.deltaj.flink.table.system;

import io.deltaj.common.CloseableIterator;
import io.deltaj.flink.table.filter.FilterConverter;
import io.deltaj.log.expr.Expression;

import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.RuntimeConverter;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.conversion.DataStructureConverter;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;

import java.util.ArrayList;
import java.util.List;

/** Computes a system table in one task. It is bounded in streaming mode too. */
final class SystemTableSource
        implements ScanTableSource, SupportsFilterPushDown, SupportsLimitPushDown {
    private final String name;
    private final SystemTableContent content;
    private final SystemTableContent.Settings settings;
    private final DataType rowType;
    private List<Expression> filters = List.of();
    private long limit = Long.MAX_VALUE;

    SystemTableSource(
            String name,
            SystemTableContent content,
            SystemTableContent.Settings settings,
            DataType rowType) {
        this.name = name;
        this.content = content;
        this.settings = settings;
        this.rowType = rowType;
    }

    @Override
    public Result applyFilters(List<ResolvedExpression> conditions) {
        List<ResolvedExpression> used = new ArrayList<>();
        List<Expression> converted = new ArrayList<>();
        if (content instanceof AllTablesContent) {
            for (ResolvedExpression condition : conditions) {
                FilterConverter.convert(condition)
                        .ifPresent(
                                filter -> {
                                    used.add(condition);
                                    converted.add(filter);
                                });
            }
        }
        filters = List.copyOf(converted);
        return Result.of(used, conditions);
    }

    @Override
    public void applyLimit(long rows) {
        limit = rows;
    }

    @Override
    public ChangelogMode getChangelogMode() {
        return ChangelogMode.insertOnly();
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        Emitter emitter =
                new Emitter(
                        content,
                        settings,
                        filters,
                        limit,
                        context.createDataStructureConverter(rowType));
        TypeInformation<RowData> type = context.createTypeInformation(rowType);
        return new DataStreamScanProvider() {
            @Override
            public DataStream<RowData> produceDataStream(
                    ProviderContext provider, StreamExecutionEnvironment environment) {
                SingleOutputStreamOperator<Long> trigger =
                        environment.fromSequence(0, 0).setParallelism(1).name(name);
                SingleOutputStreamOperator<RowData> rows =
                        trigger.flatMap(emitter, type).forceNonParallel().name("report");
                provider.generateUid("trigger").ifPresent(trigger::uid);
                provider.generateUid("report").ifPresent(rows::uid);
                return rows;
            }

            @Override
            public boolean isBounded() {
                return true;
            }
        };
    }

    @Override
    public DynamicTableSource copy() {
        SystemTableSource copy = new SystemTableSource(name, content, settings, rowType);
        copy.filters = filters;
        copy.limit = limit;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return name;
    }

    /** Emits all rows for one input record, so that no checkpoint can fall between them. */
    private static final class Emitter extends RichFlatMapFunction<Long, RowData> {
        private static final long serialVersionUID = 1L;

        private final SystemTableContent content;
        private final SystemTableContent.Settings settings;
        private final List<Expression> filters;
        private final long limit;
        private final DataStructureConverter converter;

        Emitter(
                SystemTableContent content,
                SystemTableContent.Settings settings,
                List<Expression> filters,
                long limit,
                DataStructureConverter converter) {
            this.content = content;
            this.settings = settings;
            this.filters = filters;
            this.limit = limit;
            this.converter = converter;
        }

        @Override
        public void flatMap(Long trigger, Collector<RowData> out) {
            converter.open(
                    RuntimeConverter.Context.create(getRuntimeContext().getUserCodeClassLoader()));
            try (CloseableIterator<Row> rows = content.rows(settings, filters)) {
                for (long emitted = 0; emitted < limit && rows.hasNext(); emitted++) {
                    out.collect((RowData) converter.toInternal(rows.next()));
                }
            }
        }
    }
}
