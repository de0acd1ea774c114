package io.deltaj.flink.table.source;

import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.ChangeMode;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.source.DeltaSource;
import io.deltaj.flink.source.DeltaSourceBuilder;
import io.deltaj.flink.table.filter.FilterConverter;
import io.deltaj.flink.table.lookup.DeltaLookupFunction;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.statement.RowLevelScans;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.expr.Expression;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.RowLevelModificationScanContext;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsAggregatePushDown;
import org.apache.flink.table.connector.source.abilities.SupportsDynamicFiltering;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsRowLevelModificationScan;
import org.apache.flink.table.connector.source.abilities.SupportsStatisticReport;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.AggregateExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.types.utils.TypeConversions;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Plans a read of one table. It keeps no snapshot: Flink may hold it from the parsing of a query
 * until a much later execution, which must see the table as it is then.
 */
@Internal
public final class DeltaTableSource
        implements ScanTableSource,
                LookupTableSource,
                SupportsProjectionPushDown,
                SupportsReadingMetadata,
                SupportsFilterPushDown,
                SupportsLimitPushDown,
                SupportsWatermarkPushDown,
                SupportsAggregatePushDown,
                SupportsDynamicFiltering,
                SupportsStatisticReport,
                SupportsRowLevelModificationScan {

    private final SqlTable declared;
    private final TableOptions options;
    private final boolean standsForLatest;

    // What the planner pushed. The values are immutable, and copy() carries every one.
    private ScanColumns columns;
    private ScanFilters filters = ScanFilters.NONE;
    private long limit = Long.MAX_VALUE;
    private @Nullable WatermarkStrategy<RowData> watermarks;
    private List<String> dynamicFilterColumns = List.of();
    private ScanProviders.@Nullable Count count;
    private boolean countRefused;
    private @Nullable RowLevelScans pinned;

    public DeltaTableSource(SqlTable declared) {
        this(declared, declared.readsLatestRows());
    }

    /**
     * Is told if the user asked for the latest rows, where the options already name their version.
     */
    public DeltaTableSource(SqlTable declared, boolean standsForLatest) {
        this.standsForLatest = standsForLatest;
        this.declared = declared;
        this.options = ChangeScanRules.apply(declared);
        this.columns = ScanColumns.of(declared.rowType());
    }

    private DeltaTableSource(DeltaTableSource original) {
        declared = original.declared;
        options = original.options;
        standsForLatest = original.standsForLatest;
        columns = original.columns;
        filters = original.filters;
        limit = original.limit;
        watermarks = original.watermarks;
        dynamicFilterColumns = original.dynamicFilterColumns;
        count = original.count;
        countRefused = original.countRefused;
        pinned = original.pinned;
    }

    @Override
    public DynamicTableSource copy() {
        return new DeltaTableSource(this);
    }

    @Override
    public ChangelogMode getChangelogMode() {
        return ChangeScanRules.changelogMode(declared);
    }

    @Override
    public boolean supportsNestedProjection() {
        return true;
    }

    @Override
    public void applyProjection(int[][] projectedFields, DataType producedType) {
        columns = columns.project(projectedFields);
    }

    @Override
    public Map<String, DataType> listReadableMetadata() {
        Map<String, DataType> readable = new LinkedHashMap<>();
        for (MetadataColumn column : MetadataColumn.declarable()) {
            readable.put(column.key(), TypeConversions.fromLogicalToDataType(column.type()));
        }
        return readable;
    }

    @Override
    public void applyReadableMetadata(List<String> keys, DataType producedType) {
        columns = columns.withMetadata(keys);
    }

    /** A stream may meet another partitioning later, so only a batch read decides a filter. */
    @Override
    public Result applyFilters(List<ResolvedExpression> offered) {
        boolean decides = declared.isBatch() && declared.readsLatestRows();
        List<ResolvedExpression> accepted = new ArrayList<>();
        List<ResolvedExpression> remaining = new ArrayList<>();
        for (ResolvedExpression filter : offered) {
            Expression condition = FilterConverter.convert(filter, columns::tablePath).orElse(null);
            if (condition == null) {
                remaining.add(filter);
                continue;
            }
            accepted.add(filter);
            if (decides && ScanFilters.readsOnly(condition, declared.table().getPartitionKeys())) {
                filters = filters.withDecided(condition);
            } else {
                if (ChangeScanRules.maySkipBy(condition, declared)) {
                    filters = filters.withRetained(condition);
                }
                remaining.add(filter);
            }
        }
        return Result.of(accepted, remaining);
    }

    /** A later change can retract any row, and a consumer's offset must not pass unread rows. */
    @Override
    public void applyLimit(long rows) {
        if (!isUpdating() && options.find(DeltaOptions.SCAN_CONSUMER_ID).isEmpty()) {
            limit = rows;
        }
    }

    @Override
    public void applyWatermark(WatermarkStrategy<RowData> strategy) {
        watermarks = strategy;
    }

    @Override
    public boolean applyAggregates(
            List<int[]> groupingSets, List<AggregateExpression> aggregates, DataType producedType) {
        boolean countsAll =
                groupingSets.stream().allMatch(keys -> keys.length == 0)
                        && aggregates.stream().allMatch(DeltaTableSource::isCountStar)
                        && filters.retained().isEmpty()
                        && limit == Long.MAX_VALUE
                        && options.find(DeltaOptions.SCAN_START_OFFSET).isEmpty()
                        && options.find(DeltaOptions.SCAN_CONSUMER_ID).isEmpty();
        count = countsAll ? countFromLog((RowType) producedType.getLogicalType()) : null;
        countRefused = count == null;
        return !countRefused;
    }

    private ScanProviders.@Nullable Count countFromLog(RowType type) {
        DeltaSource source = withoutColumns();
        OptionalLong rows = source.estimateRows();
        return rows.isPresent() ? new ScanProviders.Count(rows.getAsLong(), source, type) : null;
    }

    /** The function's class belongs to the planner, which a connector cannot see. */
    private static boolean isCountStar(AggregateExpression aggregate) {
        return aggregate.getArgs().isEmpty()
                && aggregate
                        .getFunctionDefinition()
                        .getClass()
                        .getSimpleName()
                        .equals("Count1AggFunction");
    }

    @Override
    public List<String> listAcceptedFilterFields() {
        return columns.data().stream()
                .filter(column -> column.path().equals(List.of(column.name())))
                .filter(column -> declared.table().getPartitionKeys().contains(column.name()))
                .filter(column -> !isTruncated(column.type()))
                .map(column -> column.name())
                .toList();
    }

    private static boolean isTruncated(LogicalType type) {
        return type.is(LogicalTypeFamily.TIMESTAMP) && LogicalTypeChecks.getPrecision(type) < 6;
    }

    @Override
    public void applyDynamicFiltering(List<String> fields) {
        dynamicFilterColumns = List.copyOf(fields);
    }

    @Override
    public RowLevelModificationScanContext applyRowLevelModificationScan(
            RowLevelModificationType type, @Nullable RowLevelModificationScanContext earlier) {
        RowLevelScans versions = RowLevelScans.of(earlier);
        if (declared.isBatch() && declared.readsLatestRows()) {
            pinned = versions.pin(options);
        }
        return versions;
    }

    @Override
    public TableStats reportStatistics() {
        OptionalLong rows = withoutColumns().estimateRows();
        return rows.isPresent() ? new TableStats(rows.getAsLong()) : TableStats.UNKNOWN;
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        if (countRefused) {
            // The planner drops a source that refuses; only a compiled plan goes on with it.
            throw options.invalid(
                    "this plan takes COUNT(*) from the log, which no longer has the row count of"
                            + " every file. Compile the plan again.");
        }
        if (count != null) {
            return count;
        }
        Optional<Integer> parallelism = options.find(DeltaOptions.SCAN_PARALLELISM);
        if (declared.isBatch()) {
            return new ScanProviders.Batch(this::build, parallelism);
        }
        // Flink's exchange after a changelog source looks for the key at its declared position.
        boolean chained =
                isUpdating() && !declared.primaryKey().stream().allMatch(columns::isInPlace);
        if (watermarks == null && (!chained || parallelism.isEmpty())) {
            return SourceProvider.of(build(), parallelism.orElse(null));
        }
        return new ScanProviders.Stream(
                build(),
                WatermarkStrategies.alignment(strategy()),
                chained ? Optional.empty() : parallelism,
                chained ? parallelism : Optional.empty());
    }

    @Override
    public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
        // A version that only makes a streaming scan end must not freeze the lookup's cache.
        TableOptions toRead =
                standsForLatest && !declared.isBatch()
                        ? options.without(DeltaOptions.SCAN_VERSION)
                        : optionsToRead();
        SqlTable table =
                new SqlTable(toRead, declared.table(), declared.session(), declared.origin());
        return LookupFunctionProvider.of(
                DeltaLookupFunction.of(table, columns.all(), context.getKeys(), filters.all()));
    }

    private DeltaSource build() {
        if (pinned != null) {
            pinned.noteFilter(options, filters.all());
        }
        return builder()
                .readColumns(columns.all())
                .watermarks(WatermarkStrategies.withoutAlignment(strategy()))
                .limit(limit)
                .dynamicFilterColumns(dynamicFilterColumns)
                .primaryKey(declared.primaryKey())
                .standsForLatest(standsForLatest)
                .build();
    }

    private WatermarkStrategy<RowData> strategy() {
        return watermarks == null ? WatermarkStrategy.noWatermarks() : watermarks;
    }

    private DeltaSource withoutColumns() {
        return builder().readColumns(List.of()).standsForLatest(standsForLatest).build();
    }

    private DeltaSourceBuilder builder() {
        return DeltaSource.builder(options.location().toString())
                .options(optionsToRead().asMap())
                .bounded(declared.isBatch())
                .timeZone(SqlTable.zone(declared.session()))
                .skipping(filters.all());
    }

    /** Fixes the version if a statement pinned one, or if the plan relies on its partitioning. */
    private TableOptions optionsToRead() {
        if (pinned == null && filters.decided().isEmpty()) {
            return options;
        }
        DeltaLog log = DeltaLog.open(options.location(), options.storage());
        Snapshot snapshot =
                pinned == null
                        ? log.snapshot().requireTable()
                        : log.getSnapshotForVersionAsOf(pinned.versionOf(options).orElseThrow());
        filters.confirm(options, snapshot);
        return options.with(DeltaOptions.SCAN_VERSION, snapshot.getVersion());
    }

    private boolean isUpdating() {
        return options.get(DeltaOptions.SCAN_CHANGES) == ChangeMode.CHANGELOG
                || ChangeScanRules.repeatsKeys(declared);
    }

    @Override
    public String asSummaryString() {
        return "deltaj " + options.location();
    }
}
