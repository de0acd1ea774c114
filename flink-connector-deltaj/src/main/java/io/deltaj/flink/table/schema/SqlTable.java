package io.deltaj.flink.table.schema;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.StorageOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.storage.StorageSettings;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.RowType;

import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One use of a table in a statement.
 *
 * @param options those of the table, its hints and its catalog's storage
 * @param table as Flink resolved it; its options may lack the path
 * @param utcColumns instants whose text is in UTC, and not in the session's zone
 */
@Internal
public record SqlTable(
        TableOptions options,
        ResolvedCatalogTable table,
        ReadableConfig session,
        Origin origin,
        Set<String> utcColumns) {

    public static final String CONNECTOR = "deltaj";

    /** The options that make a read something else than the table's present rows. */
    public static final List<ConfigOption<?>> WHAT_TO_READ =
            List.of(
                    DeltaOptions.SCAN_VERSION,
                    DeltaOptions.SCAN_TIMESTAMP,
                    DeltaOptions.SCAN_READ_OPTIMIZED,
                    DeltaOptions.SCAN_START_VERSION,
                    DeltaOptions.SCAN_START_TIMESTAMP,
                    DeltaOptions.SCAN_START_OFFSET,
                    DeltaOptions.SCAN_END_VERSION,
                    DeltaOptions.SCAN_END_TIMESTAMP,
                    DeltaOptions.SCAN_CHANGES,
                    DeltaOptions.SCAN_CONSUMER_ID);

    /** The planner reads these from the table itself. */
    static final List<ConfigOption<?>> PLANNER_OPTIONS =
            List.of(
                    FactoryUtil.CONNECTOR,
                    FactoryUtil.PROPERTY_VERSION,
                    FactoryUtil.WATERMARK_EMIT_STRATEGY,
                    FactoryUtil.WATERMARK_ALIGNMENT_GROUP,
                    FactoryUtil.WATERMARK_ALIGNMENT_MAX_DRIFT,
                    FactoryUtil.WATERMARK_ALIGNMENT_UPDATE_INTERVAL,
                    FactoryUtil.SOURCE_IDLE_TIMEOUT);

    /** Where a definition comes from. */
    public enum Origin {
        /** A temporary table, or a table of another catalog, with {@code 'connector'}. */
        DDL,
        /** A table of a deltaj catalog, or one that CREATE TABLE AS is about to add to it. */
        CATALOG,
        /**
         * What REPLACE TABLE AS puts in the place of a catalog's table, without Flink's staging.
         */
        REPLACEMENT,
        /**
         * What CREATE TABLE IF NOT EXISTS AS declares for a table that exists, without Flink's
         * staging.
         */
        ALREADY_CREATED,
        /**
         * What CREATE TABLE IF NOT EXISTS AS declares in batch mode, where the job's one commit
         * creates the table.
         */
        CREATED_WITH_ROWS
    }

    public SqlTable(
            TableOptions options,
            ResolvedCatalogTable table,
            ReadableConfig session,
            Origin origin) {
        this(options, table, session, origin, Set.of());
    }

    public static SqlTable of(
            DynamicTableFactory.Context context, Map<String, String> given, Origin origin) {
        ResolvedCatalogTable table = context.getCatalogTable();
        CatalogTableWithOrigin marks =
                table.getOrigin() instanceof CatalogTableWithOrigin marked
                        ? marked
                        : new CatalogTableWithOrigin(table, origin, Map.of());
        Map<String, String> all = StorageSettings.overlay(given, marks.storageOptions());
        TableOptions options =
                parseOptions(StorageOptions.complete(all, context.getConfiguration().toMap()));
        if (table.getResolvedSchema().getColumns().isEmpty()) {
            throw options.invalid(
                    ("the declaration has no columns. List them, or read the table without a"
                                    + " declaration through a catalog of 'type' = 'deltaj', as"
                                    + " my_catalog.delta.%s.")
                            .formatted(StoredExpression.quote(options.location().toString())));
        }
        TableConverter.check(options, table);
        return new SqlTable(options, table, context.getConfiguration(), marks.origin());
    }

    /** Checks the options of a WITH clause, and returns those that are deltaj's own. */
    public static TableOptions parseOptions(Map<String, String> given) {
        Map<String, String> own = new HashMap<>(given);
        PLANNER_OPTIONS.forEach(option -> own.remove(option.key()));
        own.remove(TableConverter.KEY);
        TableOptions options = TableOptions.of(own);
        Configuration all = Configuration.fromMap(given);
        PLANNER_OPTIONS.forEach(all::getOptional);
        FactoryUtil.checkWatermarkOptions(all)
                .ifPresent(
                        problem -> {
                            throw options.invalid(problem);
                        });
        return options;
    }

    /** Returns the zone of timestamps that are written without an offset. */
    public static ZoneId zone(ReadableConfig session) {
        String zone = session.get(TableConfigOptions.LOCAL_TIME_ZONE);
        return zone.equals(TableConfigOptions.LOCAL_TIME_ZONE.defaultValue())
                ? ZoneId.systemDefault()
                : ZoneId.of(zone);
    }

    /** Whether the session's next streaming job starts from a savepoint or a checkpoint. */
    public static boolean resumesFromSavepoint(ReadableConfig session) {
        return !isBatch(session)
                && !session.getOptional(StateRecoveryOptions.SAVEPOINT_PATH).orElse("").isBlank();
    }

    /** Refuses a table whose stored key is lost, since its upserts would turn into appends. */
    public SqlTable requireWritable() {
        if (table.getOptions().containsKey(TableConverter.KEY) && primaryKey().isEmpty()) {
            throw options.invalid(
                    ("a column of its primary key was dropped or made nullable. Run ALTER TABLE"
                                    + " with ADD PRIMARY KEY, or with RESET ('%s') to append from"
                                    + " now on.")
                            .formatted(TableConverter.KEY));
        }
        return this;
    }

    public ResolvedSchema schema() {
        return table.getResolvedSchema();
    }

    /** Returns the physical columns, with their comments. */
    public RowType rowType() {
        return new RowType(
                false,
                schema().getColumns().stream()
                        .filter(Column::isPhysical)
                        .map(
                                column ->
                                        new RowType.RowField(
                                                column.getName(),
                                                column.getDataType().getLogicalType(),
                                                column.getComment().orElse(null)))
                        .toList());
    }

    public List<String> primaryKey() {
        return schema().getPrimaryKey().map(UniqueConstraint::getColumns).orElse(List.of());
    }

    /** Whether a scan starts with the latest snapshot, and emits plain rows. */
    public boolean readsLatestRows() {
        return WHAT_TO_READ.stream()
                .allMatch(
                        option ->
                                options.find(option)
                                        .filter(value -> !value.equals(option.defaultValue()))
                                        .isEmpty());
    }

    public boolean isBatch() {
        return isBatch(session);
    }

    public static boolean isBatch(ReadableConfig session) {
        return session.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH;
    }

    /** Leaves out the session and Flink's copy of the options, which may hold credentials. */
    @Override
    public String toString() {
        return options.toString();
    }
}
