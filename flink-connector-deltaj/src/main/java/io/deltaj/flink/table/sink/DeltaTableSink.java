package io.deltaj.flink.table.sink;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.sink.DeltaSinkBuilder;
import io.deltaj.flink.sink.rowlevel.WholeFileDeletion;
import io.deltaj.flink.table.filter.FilterConverter;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.statement.RowLevelScans;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.RowLevelModificationScanContext;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.sink.abilities.SupportsDeletePushDown;
import org.apache.flink.table.connector.sink.abilities.SupportsOverwrite;
import org.apache.flink.table.connector.sink.abilities.SupportsPartitioning;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelDelete;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelUpdate;
import org.apache.flink.table.connector.sink.abilities.SupportsTargetColumnWriting;
import org.apache.flink.table.connector.sink.abilities.SupportsTruncate;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Plans a write to one table. Flink calls the {@code apply} methods for EXPLAIN too, some while it
 * is still parsing, so only the two {@code execute} methods change anything.
 */
@Internal
public sealed class DeltaTableSink
        implements DynamicTableSink,
                SupportsPartitioning,
                SupportsOverwrite,
                SupportsTargetColumnWriting,
                SupportsTruncate,
                SupportsRowLevelDelete,
                SupportsRowLevelUpdate
        permits CatalogTableSink, DeltaTableSink.DeletingPartitions {
    private static final int STORED_PRECISION = 6;

    final SqlTable declared;

    // What the planner applied. The values are immutable, and copy() carries every one.
    private Map<String, String> staticPartition = Map.of();
    private boolean overwrite;
    private List<String> padding = List.of();
    private @Nullable Expression deletedPartitions;
    private @Nullable RowLevelStatement rowLevel;

    private boolean propertiesChecked;

    DeltaTableSink(SqlTable declared) {
        this.declared = declared;
    }

    /** Lets Flink offer it a DELETE's condition. */
    static final class DeletingPartitions extends DeltaTableSink implements SupportsDeletePushDown {
        DeletingPartitions(SqlTable declared) {
            super(declared);
        }
    }

    /** Only a catalog's tables can be staged: Flink does not register a staged table itself. */
    public static DeltaTableSink of(SqlTable declared) {
        // Flink fails with a MatchError when it offers a condition that names a field of a ROW.
        boolean takesConditions =
                declared.table().isPartitioned()
                        || declared.rowType().getChildren().stream()
                                .noneMatch(type -> type.is(LogicalTypeRoot.ROW));
        if (declared.origin() == SqlTable.Origin.DDL) {
            return takesConditions
                    ? new DeletingPartitions(declared)
                    : new DeltaTableSink(declared);
        }
        return takesConditions
                ? new CatalogTableSink.DeletingPartitions(declared)
                : new CatalogTableSink(declared);
    }

    /** Flink 2.3 demands ON CONFLICT even for plain inserts unless the answer to them is plain. */
    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        if (!propertiesChecked && keepsDefinition()) {
            PlannedProperties.check(declared.options());
            propertiesChecked = true;
        }
        return declared.primaryKey().isEmpty() || requested.containsOnly(RowKind.INSERT)
                ? ChangelogMode.insertOnly()
                : ChangelogMode.upsert(onlyTheKeyIsRequired());
    }

    /** Whether the statement is known to leave the definition of an existing table as it is. */
    boolean keepsDefinition() {
        return declared.origin() == SqlTable.Origin.DDL;
    }

    /** Flink checks NOT NULL on deletes too, and fails on or drops one that has only its key. */
    private boolean onlyTheKeyIsRequired() {
        return declared.rowType().getFields().stream()
                .filter(field -> !field.getType().isNullable())
                .allMatch(field -> declared.primaryKey().contains(field.getName()));
    }

    @Override
    public void applyStaticPartition(Map<String, String> partition) {
        staticPartition = PartitionClause.inLogSpelling(declared, partition);
    }

    @Override
    public void applyOverwrite(boolean enabled) {
        overwrite = enabled;
    }

    /** Flink fills the other columns with nulls, where the table may have defaults. */
    @Override
    public boolean applyTargetColumns(int[][] targets) {
        List<String> others = new ArrayList<>(declared.rowType().getFieldNames());
        for (int[] target : targets) {
            declared.schema().getColumn(target[0]).map(Column::getName).ifPresent(others::remove);
        }
        padding = List.copyOf(others);
        return true;
    }

    @Override
    public void executeTruncation() {
        checkAimsAtLatestRows();
        wholeFileDeletion().truncate();
    }

    /**
     * Serves the subclasses with {@link SupportsDeletePushDown}, as does the next public method.
     */
    public boolean applyDeleteFilters(List<ResolvedExpression> filters) {
        checkAimsAtLatestRows();
        List<Expression> conditions = new ArrayList<>();
        filters.forEach(
                f -> FilterConverter.convert(f, this::storedAsSeen).ifPresent(conditions::add));
        Expression condition = Expressions.and(conditions);
        // Flink made this sink without the statement's hints, which may aim at other rows.
        boolean fromLog =
                RowLevelScans.isScanned(declared.options())
                        && conditions.size() == filters.size()
                        && wholeFileDeletion().canDelete(condition);
        deletedPartitions = fromLog ? condition : null;
        return fromLog;
    }

    /** Returns the path of a column whose stored values are those that Flink compares. */
    private Optional<List<String>> storedAsSeen(List<String> path) {
        return declared.schema()
                .getColumn(path.get(0))
                .filter(
                        column ->
                                column.isPhysical()
                                        && !isCut(column.getDataType().getLogicalType()))
                .map(column -> path);
    }

    private static boolean isCut(LogicalType type) {
        return type.is(LogicalTypeFamily.TIMESTAMP)
                && LogicalTypeChecks.getPrecision(type) < STORED_PRECISION;
    }

    public Optional<Long> executeDeletion() {
        return wholeFileDeletion().delete(Objects.requireNonNull(deletedPartitions));
    }

    @Override
    public RowLevelDeleteInfo applyRowLevelDelete(@Nullable RowLevelModificationScanContext scans) {
        return planRowLevel(List.of(), scans);
    }

    @Override
    public RowLevelUpdateInfo applyRowLevelUpdate(
            List<Column> assigned, @Nullable RowLevelModificationScanContext scans) {
        return planRowLevel(List.copyOf(assigned), scans);
    }

    private RowLevelStatement planRowLevel(
            List<Column> assigned, @Nullable RowLevelModificationScanContext scans) {
        checkAimsAtLatestRows();
        rowLevel = new RowLevelStatement(declared, assigned, RowLevelScans.of(scans));
        return rowLevel;
    }

    /** Returns the zone of partition values without an offset. delta-flink wrote those in UTC. */
    static ZoneId zoneOf(SqlTable declared) {
        return declared.table().getPartitionKeys().stream()
                        .anyMatch(declared.utcColumns()::contains)
                ? ZoneOffset.UTC
                : SqlTable.zone(declared.session());
    }

    private WholeFileDeletion wholeFileDeletion() {
        return new WholeFileDeletion(declared.options(), zoneOf(declared));
    }

    private void checkAimsAtLatestRows() {
        if (!declared.readsLatestRows()) {
            throw declared.options()
                    .invalid(
                            "only its present rows can be deleted or updated, and the scan options"
                                    + " show others. Name the table without a version and without"
                                    + " options that choose what to read.");
        }
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        return SinkV2Provider.of(
                rowLevel == null ? insertion() : rowLevel.sink(),
                declared.options().find(DeltaOptions.SINK_PARALLELISM).orElse(null));
    }

    Sink<RowData> insertion() {
        return builder().build();
    }

    DeltaSinkBuilder builder() {
        TableOptions options = declared.options();
        return DeltaSink.builder(options.location().toString(), declared.rowType())
                .options(options.asMap())
                .matchedByPlanner()
                .timeZone(zoneOf(declared))
                .partitionBy(declared.table().getPartitionKeys())
                .primaryKey(declared.primaryKey())
                .staticPartition(staticPartition)
                .overwrite(overwrite)
                .omitting(padding.stream().filter(c -> !staticPartition.containsKey(c)).toList());
    }

    @Override
    public DeltaTableSink copy() {
        DeltaTableSink copy = blank();
        copy.staticPartition = staticPartition;
        copy.overwrite = overwrite;
        copy.padding = padding;
        copy.deletedPartitions = deletedPartitions;
        copy.rowLevel = rowLevel;
        return copy;
    }

    /** Returns a sink of the same kind, with the state of the subclass alone. */
    DeltaTableSink blank() {
        return of(declared);
    }

    @Override
    public String asSummaryString() {
        return "deltaj " + declared.options().location();
    }
}
