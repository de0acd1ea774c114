package io.deltaj.flink.sink;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.file.TableFolder;
import io.deltaj.flink.data.key.KeyRules;
import io.deltaj.flink.data.type.Types;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.Distribution;
import io.deltaj.flink.options.DeltaOptions.OnStaleState;
import io.deltaj.flink.options.DeltaOptions.PartitionOverwrite;
import io.deltaj.flink.options.DeltaOptions.SchemaEvolution;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sink.mode.AppendMode;
import io.deltaj.flink.sink.mode.OverwriteMode;
import io.deltaj.flink.sink.mode.PropertyCheck;
import io.deltaj.flink.sink.mode.SinkSpec;
import io.deltaj.flink.sink.mode.SinkSpec.Creation;
import io.deltaj.flink.sink.mode.TargetTable;
import io.deltaj.flink.sink.mode.WriteMode;
import io.deltaj.flink.sink.upsert.UpsertMode;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.action.Protocol;
import io.deltaj.log.feature.MetadataRules;
import io.deltaj.log.feature.NewTable;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.schema.ColumnMapping;
import io.deltaj.log.schema.StructType;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Configures a {@link DeltaSink}. Most typed methods set an option of {@link DeltaOptions}. */
@PublicEvolving
public final class DeltaSinkBuilder {
    private final TableRef tableRef;
    private final RowType rowType;
    private final Map<String, String> options = new LinkedHashMap<>();
    private final Map<String, String> staticPartition = new LinkedHashMap<>();
    private List<String> partitionColumns = List.of();
    private List<String> primaryKey = List.of();
    private List<String> omitted = List.of();
    private boolean overwrite;
    private boolean matchedByPlanner;
    private Creation creation = Creation.IF_MISSING;
    private @Nullable Metadata definition;
    private @Nullable WriteMode mode;
    private @Nullable ZoneId timeZone;

    DeltaSinkBuilder(TableRef tableRef, RowType rowType) {
        this.rowType = Objects.requireNonNull(rowType, "The row type is null.");
        this.tableRef = tableRef;
    }

    /**
     * Sets an option, a storage setting, or a {@code delta.*} property. A new table gets the
     * properties, and an existing table must have them.
     */
    public DeltaSinkBuilder option(String key, String value) {
        options.put(
                key, Objects.requireNonNull(value, () -> "The value of '" + key + "' is null."));
        return this;
    }

    public <T> DeltaSinkBuilder option(ConfigOption<T> option, T value) {
        Objects.requireNonNull(value, () -> "The value of '" + option.key() + "' is null.");
        return option(option.key(), TableOptions.format(value));
    }

    public DeltaSinkBuilder options(Map<String, String> values) {
        values.forEach(this::option);
        return this;
    }

    /** Partitions a new table. An existing table must be partitioned by the same columns. */
    public DeltaSinkBuilder partitionBy(String... columns) {
        return partitionBy(List.of(columns));
    }

    public DeltaSinkBuilder partitionBy(List<String> columns) {
        partitionColumns = List.copyOf(columns);
        return this;
    }

    /**
     * Makes the sink take a changelog and keep one row for each key. If the table stores a key, the
     * sink uses that key without this call, and refuses another.
     */
    public DeltaSinkBuilder primaryKey(String... columns) {
        return primaryKey(List.of(columns));
    }

    public DeltaSinkBuilder primaryKey(List<String> columns) {
        primaryKey = List.copyOf(columns);
        return this;
    }

    /** Gives every row this value of a partition column, and limits an overwrite to it. */
    public DeltaSinkBuilder staticPartition(String column, @Nullable String value) {
        // The log reads an empty partition value as null.
        staticPartition.put(column, value == null ? "" : value);
        return this;
    }

    public DeltaSinkBuilder staticPartition(Map<String, String> values) {
        values.forEach(this::staticPartition);
        return this;
    }

    /**
     * Replaces the table's rows with a bounded input, in one commit at its end. The job fails if a
     * partition would go that neither gets rows nor is named in full, unless {@link
     * #partitionOverwrite} says what to do with it.
     */
    public DeltaSinkBuilder overwrite() {
        return overwrite(true);
    }

    public DeltaSinkBuilder overwrite(boolean enabled) {
        overwrite = enabled;
        return this;
    }

    public DeltaSinkBuilder partitionOverwrite(PartitionOverwrite partitions) {
        return option(DeltaOptions.SINK_PARTITION_OVERWRITE, partitions);
    }

    public DeltaSinkBuilder schemaEvolution(SchemaEvolution evolution) {
        return option(DeltaOptions.SINK_SCHEMA_EVOLUTION, evolution);
    }

    public DeltaSinkBuilder targetFileSize(MemorySize size) {
        return option(DeltaOptions.SINK_TARGET_FILE_SIZE, size);
    }

    public DeltaSinkBuilder bufferSize(MemorySize size) {
        return option(DeltaOptions.SINK_BUFFER_SIZE, size);
    }

    public DeltaSinkBuilder distribution(Distribution distribution) {
        return option(DeltaOptions.SINK_DISTRIBUTION, distribution);
    }

    public DeltaSinkBuilder autoCompact(boolean enabled) {
        return option(DeltaOptions.SINK_AUTO_COMPACT, enabled);
    }

    public DeltaSinkBuilder onStaleState(OnStaleState action) {
        return option(DeltaOptions.SINK_ON_STALE_STATE, action);
    }

    public DeltaSinkBuilder userMetadata(String text) {
        return option(DeltaOptions.SINK_USER_METADATA, text);
    }

    /**
     * Sets the zone of timestamp partition values that have no offset, as older writers store them.
     * It is UTC by default, and the table's {@code deltaj.expression-time-zone} overrides it.
     */
    public DeltaSinkBuilder timeZone(ZoneId zone) {
        timeZone = Objects.requireNonNull(zone, "The time zone is null.");
        return this;
    }

    public DeltaSinkBuilder compression(String codec) {
        return option(DeltaOptions.PARQUET_COMPRESSION, codec);
    }

    /**
     * Defines a new or replacing table in full, in place of the row type, the partition columns and
     * the properties among the options. Column ids and physical names that it has are kept.
     */
    @Internal
    public DeltaSinkBuilder tableDefinition(Metadata metadata) {
        definition = metadata;
        return this;
    }

    /** Creates the table in the one commit of a bounded input, which fails if a table exists. */
    @Internal
    public DeltaSinkBuilder createWithData() {
        creation = Creation.WITH_DATA;
        return this;
    }

    /**
     * Replaces the definition and the rows of the table in the one commit of a bounded input, or
     * creates it. Its id and history stay.
     */
    @Internal
    public DeltaSinkBuilder replaceTable() {
        creation = Creation.REPLACE;
        return this;
    }

    /**
     * Names fields that are only padding, so that their columns get generated or default values.
     */
    @Internal
    public DeltaSinkBuilder omitting(List<String> fields) {
        omitted = List.copyOf(fields);
        return this;
    }

    /**
     * Skips the check of the stream's type: SQL matches fields by position, whatever their names.
     */
    @Internal
    public DeltaSinkBuilder matchedByPlanner() {
        matchedByPlanner = true;
        return this;
    }

    /** Hands the rows to a mode of the caller's. They need not be of the builder's row type. */
    @Internal
    public DeltaSinkBuilder writeMode(WriteMode writeMode) {
        mode = writeMode;
        return this;
    }

    /** Checks the options, and the row type against the table if that exists. It writes nothing. */
    public DeltaSink build() {
        TableOptions checked = TableOptions.of(tableRef, options);
        checkCombination(checked);
        DeltaLog log = DeltaLog.open(checked.location(), checked.storage());
        Snapshot table = log.update();
        if (!table.exists()) {
            TableFolder.requireNoForeignFiles(log);
        } else if (creation == Creation.IF_MISSING) {
            PropertyCheck.run(checked, table);
        } else if (creation == Creation.WITH_DATA) {
            throw new DeltaException(
                    "Table %s exists already. Use another name, or replace it."
                            .formatted(checked.location()));
        }
        WriteMode rows = rowMode(checked, table);
        WriteMode chosen = withOverwrite(checked, rows);
        boolean defines = !table.exists() || creation == Creation.REPLACE;
        SinkSpec spec =
                new SinkSpec(
                        checked,
                        rowType,
                        omitted,
                        partitionColumns,
                        new LinkedHashMap<>(staticPartition),
                        creation,
                        defines ? define(checked, chosen, table) : null,
                        chosen,
                        timeZone);

        TargetTable target = new TargetTable(spec);
        Metadata metadata = target.layout(table).metadata();
        Protocol protocol = target.protocolFor(table, metadata);
        if (mode == null) {
            // Refuses the constraints, static values and codecs that the writers would.
            WritePlan.of(checked.location(), metadata, protocol, rowType, staticPartition)
                    .withOptions(checked)
                    .omitting(omitted);
        }
        return new DeltaSinkTopology(spec, mode == null && !matchedByPlanner);
    }

    private void checkCombination(TableOptions checked) {
        if (checked.get(DeltaOptions.SINK_SCHEMA_EVOLUTION) != SchemaEvolution.OVERWRITE
                || creation != Creation.IF_MISSING) {
            return;
        }
        if (!overwrite) {
            throw checked.invalid(
                    "'sink.schema-evolution' = 'overwrite' needs INSERT OVERWRITE, because the"
                            + " present rows would not fit the new schema. To add columns, use"
                            + " 'merge'.");
        }
        if (!staticPartition.isEmpty() || overwriteKind(checked) == OverwriteMode.Kind.DYNAMIC) {
            throw checked.invalid(
                    "'sink.schema-evolution' = 'overwrite' cannot keep other partitions, whose rows"
                            + " would not fit the new schema. Overwrite the whole table, or use"
                            + " 'merge'.");
        }
    }

    private WriteMode rowMode(TableOptions checked, Snapshot table) {
        if (mode != null) {
            return mode;
        }
        List<String> key = primaryKey;
        List<String> partitions = partitionColumns;
        Map<String, String> properties = checked.tableProperties();
        Metadata known =
                table.exists() && creation == Creation.IF_MISSING
                        ? table.getMetadata()
                        : definition;
        if (known != null) {
            partitions = partitions.isEmpty() ? known.partitionColumns() : partitions;
            properties = known.configuration();
            key =
                    key.isEmpty()
                            ? KeyRules.storedColumns(checked.location().toString(), known)
                            : key;
        }
        Distribution distribution = checked.get(DeltaOptions.SINK_DISTRIBUTION);
        if (!key.isEmpty()) {
            // A job that appended before its table had a key needs its old operator ids to restore.
            boolean asIfAppending = primaryKey.isEmpty() && distribution == Distribution.NONE;
            return new UpsertMode(checked, rowType, key, !asIfAppending);
        }
        boolean shuffle =
                distribution == Distribution.HASH
                        || (distribution == Distribution.AUTO
                                && TableProperty.OPTIMIZE_WRITE.get(
                                        checked.location().toString(), properties));
        List<String> varying = new ArrayList<>(shuffle ? partitions : List.of());
        varying.removeIf(
                column -> staticPartition.keySet().stream().anyMatch(column::equalsIgnoreCase));
        varying.removeIf(column -> omitted.stream().anyMatch(column::equalsIgnoreCase));
        return new AppendMode(varying);
    }

    private WriteMode withOverwrite(TableOptions checked, WriteMode rows) {
        return switch (creation) {
            case WITH_DATA -> new OverwriteMode(rows, OverwriteMode.Kind.CREATE, Map.of());
            case REPLACE -> new OverwriteMode(rows, OverwriteMode.Kind.REPLACE, Map.of());
            case IF_MISSING ->
                    overwrite
                            ? new OverwriteMode(rows, overwriteKind(checked), staticPartition)
                            : rows;
        };
    }

    private Metadata define(TableOptions checked, WriteMode chosen, Snapshot table) {
        Metadata declared =
                definition != null
                        ? definition
                        : Metadata.of(
                                Types.toDelta(checked.location(), rowType),
                                partitionColumns,
                                checked.tableProperties());
        Map<String, String> properties = new LinkedHashMap<>(declared.configuration());
        chosen.newTableProperties().forEach(properties::putIfAbsent);
        String name = checked.location().toString();
        Metadata existing = table.exists() ? table.getMetadata() : null;
        StructType schema = declared.schema();
        if (ColumnMapping.maxId(schema) > 0) {
            return MetadataRules.complete(name, existing, declared.withConfiguration(properties));
        }
        Metadata defined =
                existing == null
                        ? NewTable.metadata(name, schema, declared.partitionColumns(), properties)
                        : NewTable.replacing(
                                name, existing, schema, declared.partitionColumns(), properties);
        return defined.withName(declared.name()).withDescription(declared.description());
    }

    private static OverwriteMode.Kind overwriteKind(TableOptions checked) {
        PartitionOverwrite chosen =
                checked.find(DeltaOptions.SINK_PARTITION_OVERWRITE).orElse(null);
        if (chosen == PartitionOverwrite.DYNAMIC) {
            return OverwriteMode.Kind.DYNAMIC;
        }
        // No old partition can stay under a new schema, so there is nothing to choose.
        boolean newSchema =
                checked.get(DeltaOptions.SINK_SCHEMA_EVOLUTION) == SchemaEvolution.OVERWRITE;
        return chosen != null || newSchema
                ? OverwriteMode.Kind.STATIC
                : OverwriteMode.Kind.UNSPECIFIED;
    }
}
