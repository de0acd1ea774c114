package io.deltaj.flink.sync.mirror;

import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.type.NameIndex;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.directory.TablePattern;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.committable.WrittenLayout;
import io.deltaj.flink.sink.mode.AppendMode;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.upsert.UpsertMode;
import io.deltaj.flink.sink.upsert.merge.ChangeRules;
import io.deltaj.flink.sink.writer.ExpectedTable;
import io.deltaj.flink.sink.writer.TargetTable;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.schema.FieldKeys;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The rows that a table's {@link TableFlusher} takes, and what it does with them. Rows of any
 * source schemas with an equal input share files.
 *
 * @param options with the rules that apply to this table, other than {@code sink.delete-when}
 * @param rowType the table's columns and types, all nullable, so that the flusher checks each value
 */
record TableInput(TableOptions options, RowType rowType, PrimaryKey key, @Nullable ZoneId zone) {
    private static final List<ConfigOption<?>> RULES =
            List.of(
                    DeltaOptions.SINK_ORDER_BY,
                    DeltaOptions.SINK_ORDER_RETENTION,
                    DeltaOptions.SINK_MERGE,
                    DeltaOptions.SINK_DELETE_WHEN);

    /**
     * Returns the input for rows with these fields. The table computes what they lack, if it can.
     */
    static TableInput of(
            TableOptions options, Metadata table, List<String> fields, @Nullable ZoneId zone) {
        NameIndex given = new NameIndex(fields);
        PrimaryKey key = PrimaryKey.storedIn(options.table(), table);
        List<StructField> columns =
                table.schema().fields().stream()
                        .filter(column -> given.of(column.name()) >= 0 || !isComputed(column))
                        .map(ColumnTypes::nullable)
                        .toList();
        // Every row of a table without a key is new, so no two compete.
        TableOptions rules =
                without(options, key.isEmpty() ? RULES : List.of(DeltaOptions.SINK_DELETE_WHEN));
        return new TableInput(
                without(rules, List.of(DeltaOptions.SINK_SCHEMA_EVOLUTION)),
                TypeMapping.toFlink(new StructType(columns)),
                key,
                zone);
    }

    /** Returns an input without merge rules, with which to check that a table can be written. */
    static TableInput ofAllColumns(TableOptions options, Metadata table, @Nullable ZoneId zone) {
        return of(without(options, RULES), table, table.schema().names(), zone);
    }

    /** The job's rules are for all its tables, so they give way to those that a table stores. */
    static TableOptions jobRulesFor(TableOptions job, Metadata table) {
        return without(
                job,
                RULES.stream()
                        .filter(
                                rule ->
                                        table.configuration()
                                                .containsKey(
                                                        RuleOptions.STORED_PREFIX + rule.key()))
                        .toList());
    }

    private static TableOptions without(TableOptions options, List<ConfigOption<?>> dropped) {
        Map<String, String> values = new HashMap<>(options.asMap());
        dropped.forEach(option -> values.remove(option.key()));
        return values.equals(options.asMap()) ? options : TableOptions.of(options.table(), values);
    }

    private static boolean isComputed(StructField column) {
        return column.metadata().containsKey(FieldKeys.GENERATION_EXPRESSION)
                || column.metadata().containsKey(FieldKeys.CURRENT_DEFAULT)
                || column.metadata().containsKey(FieldKeys.IDENTITY_START);
    }

    /** Throws if the rules do not suit the rows. */
    SinkSpec spec() {
        return new SinkSpec(
                options,
                rowType,
                List.of(),
                List.of(),
                Map.of(),
                SinkSpec.Creation.IF_MISSING,
                null,
                key.isEmpty()
                        ? new AppendMode(List.of())
                        : new UpsertMode(options.table(), rowType, key, rules(), List.of(), true),
                zone);
    }

    /** Returns the columns whose values decide what a delete does. */
    List<String> columnsOfDelete() {
        return Stream.concat(key.columns().stream(), rules().orderBy().stream()).toList();
    }

    private ChangeRules rules() {
        try {
            return ChangeRules.of(options, rowType, List.of(), key);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    e.getMessage()
                            + " "
                            + ownRule(options.table(), DeltaOptions.SINK_ORDER_BY)
                            + ".");
        }
    }

    /** Returns the remedy for a rule of the job that one table cannot have. */
    static String ownRule(TableRef table, ConfigOption<?> rule) {
        return "To give this table a rule of its own, or none, run in a deltaj catalog: ALTER TABLE %s SET ('%s' = '')"
                .formatted(TablePattern.inStatement(table), rule.key());
    }

    /** Returns the layout of the files, or throws if the committer would refuse them. */
    WrittenLayout layout(ExpectedTable table) {
        TargetTable target = new TargetTable(spec());
        WrittenLayout layout = target.layout(table);
        target.protocolFor(table.snapshot(), layout.metadata());
        return layout;
    }

    /** Throws what opening a flusher would throw about the table's definition. */
    TableInput checked(ExpectedTable table) {
        Metadata metadata = layout(table).metadata();
        Snapshot snapshot = table.snapshot();
        Protocol protocol = new TargetTable(spec()).protocolFor(snapshot, metadata);
        WritePlan.of(FileSettings.of(options, snapshot, metadata, protocol), rowType);
        return this;
    }
}
