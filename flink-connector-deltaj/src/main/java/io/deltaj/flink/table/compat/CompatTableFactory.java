package io.deltaj.flink.table.compat;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.table.schema.DeclaredTable;
import io.deltaj.flink.table.sink.DeltaTableSink;
import io.deltaj.flink.table.source.DeltaTableSource;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads and writes tables that are declared with {@code 'connector' = 'delta'}. */
@Internal
public final class CompatTableFactory
        implements DynamicTableSourceFactory, DynamicTableSinkFactory {

    @Override
    public String factoryIdentifier() {
        return Keys.CONNECTOR;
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
        Translation given = translate(context);
        DeclaredTable declared =
                DeclaredTable.of(context, given.options(), DeclaredTable.Origin.DDL);
        TableOptions options = declared.options();
        if (given.follows() && declared.isBatch()) {
            throw options.invalid(
                    "'mode' = 'streaming' follows the log, which a batch job cannot. Remove the option, or set 'execution.runtime-mode' to streaming.");
        }
        Snapshot latest = latest(declared).requireTable();
        if (given.startsWithLastCommit()) {
            options =
                    options.with(
                            DeltaOptions.SCAN_START_VERSION, String.valueOf(latest.getVersion()));
        }
        if (!given.follows() && !declared.isBatch()) {
            options = endingAt(latest.getVersion(), options);
        }
        ResolvedCatalogTable table =
                redefine(
                        declared,
                        given.isVersion3()
                                ? instants(declared, latest)
                                : declared.schema().getColumns(),
                        declared.schema().getPrimaryKey().orElse(null),
                        declared.table().getPartitionKeys());
        return new DeltaTableSource(
                new DeclaredTable(options, table, declared.session(), declared.origin()),
                declared.readsLatestRows());
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        Translation given = translate(context);
        DeclaredTable declared =
                DeclaredTable.of(context, given.options(), DeclaredTable.Origin.DDL)
                        .requireWritable();
        UniqueConstraint key = declared.schema().getPrimaryKey().orElse(null);
        if (given.upserts() && key == null) {
            throw declared.options()
                    .invalid("'write.mode' = 'upsert' needs a key. Declare a PRIMARY KEY.");
        }
        List<Column> written = declared.schema().getColumns();
        List<Column> columns = given.isVersion3() ? instants(declared, latest(declared)) : written;
        Set<String> inUtc =
                IntStream.range(0, columns.size())
                        .filter(
                                i ->
                                        !columns.get(i)
                                                .getDataType()
                                                .getLogicalType()
                                                .equals(
                                                        written.get(i)
                                                                .getDataType()
                                                                .getLogicalType()))
                        .mapToObj(i -> columns.get(i).getName())
                        .collect(Collectors.toSet());
        ResolvedCatalogTable table =
                redefine(
                        declared,
                        columns,
                        given.upserts() ? key : null,
                        partitions(given, declared));
        DeltaTableSink sink =
                DeltaTableSink.of(
                        new DeclaredTable(
                                declared.options(),
                                table,
                                declared.session(),
                                declared.origin(),
                                inUtc));
        return given.uid() == null && given.operatorName() == null
                ? sink
                : new NamedSink(sink, given.uid(), given.operatorName());
    }

    private static Translation translate(Context context) {
        return new Translation(
                context.getObjectIdentifier().asSummaryString(),
                context.getCatalogTable().getOptions());
    }

    private static Snapshot latest(DeclaredTable declared) {
        return DeltaLog.open(declared.options().location(), declared.options().storage())
                .snapshot();
    }

    private static List<Column> instants(DeclaredTable declared, Snapshot latest) {
        return InstantColumns.of(
                declared.schema().getColumns(), latest.exists() ? latest.getSchema() : null);
    }

    /** Makes a streaming job end where a batch job would. */
    private static TableOptions endingAt(long version, TableOptions options) {
        if (options.get(DeltaOptions.SCAN_READ_OPTIMIZED)
                || hasAny(
                        options,
                        DeltaOptions.SCAN_VERSION,
                        DeltaOptions.SCAN_TIMESTAMP,
                        DeltaOptions.SCAN_END_VERSION,
                        DeltaOptions.SCAN_END_TIMESTAMP)) {
            return options;
        }
        if (hasAny(
                options,
                DeltaOptions.SCAN_START_VERSION,
                DeltaOptions.SCAN_START_TIMESTAMP,
                DeltaOptions.SCAN_START_OFFSET)) {
            return options.with(DeltaOptions.SCAN_END_VERSION, version);
        }
        if (options.get(DeltaOptions.SCAN_CHANGES) != ChangeMode.APPEND
                || hasAny(options, DeltaOptions.SCAN_CONSUMER_ID)) {
            throw options.invalid(
                    "'mode' is 'batch' by default, and reads a snapshot without changes or a consumer. Set 'mode' = 'streaming', or a 'startingVersion'.");
        }
        return options.with(DeltaOptions.SCAN_VERSION, version);
    }

    private static boolean hasAny(TableOptions options, ConfigOption<?>... wanted) {
        return Stream.of(wanted).anyMatch(option -> options.find(option).isPresent());
    }

    private static List<String> partitions(Translation given, DeclaredTable declared) {
        List<String> clause = declared.table().getPartitionKeys();
        List<String> option = given.partitions();
        if (!clause.isEmpty() && !option.isEmpty() && !clause.equals(option)) {
            throw declared.options()
                    .invalid(
                            "'partitions' says %s, and PARTITIONED BY says %s. Remove one."
                                    .formatted(option, clause));
        }
        return option.isEmpty() ? clause : option;
    }

    private static ResolvedCatalogTable redefine(
            DeclaredTable declared,
            List<Column> columns,
            @Nullable UniqueConstraint key,
            List<String> partitions) {
        ResolvedCatalogTable table = declared.table();
        return new ResolvedCatalogTable(
                CatalogTable.newBuilder()
                        .schema(table.getUnresolvedSchema())
                        .comment(table.getComment())
                        .partitionKeys(partitions)
                        .options(table.getOptions())
                        .build(),
                new ResolvedSchema(columns, declared.schema().getWatermarkSpecs(), key, List.of()));
    }
}
