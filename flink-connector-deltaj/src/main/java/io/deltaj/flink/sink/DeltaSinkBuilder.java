package io.deltaj.flink.sink;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.Distribution;
import io.deltaj.flink.options.DeltaOptions.OnStaleState;
import io.deltaj.flink.options.DeltaOptions.PartitionOverwrite;
import io.deltaj.flink.options.DeltaOptions.SchemaEvolution;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.mode.WriteMode;
import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Configures a {@link DeltaSink}. Most typed methods set an option of {@link DeltaOptions}. */
@PublicEvolving
@SuppressWarnings({"UnusedVariable", "FieldCanBeLocal"})
public final class DeltaSinkBuilder {
    private final RowType rowType;
    private final Map<String, String> options = new LinkedHashMap<>();
    private final Map<String, @Nullable String> staticPartition = new LinkedHashMap<>();
    private List<String> partitionColumns = List.of();
    private List<String> primaryKey = List.of();
    private boolean overwrite;
    private boolean createWithData;
    private boolean replace;
    private @Nullable Metadata definition;
    private @Nullable WriteMode mode;

    DeltaSinkBuilder(String path, RowType rowType) {
        this.rowType = Objects.requireNonNull(rowType, "The row type is null.");
        option(DeltaOptions.PATH, path);
    }

    /** Sets an option, a storage setting, or a {@code delta.*} property of a new table. */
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

    /** Makes the sink take a changelog and keep one row for each key. */
    public DeltaSinkBuilder primaryKey(String... columns) {
        return primaryKey(List.of(columns));
    }

    public DeltaSinkBuilder primaryKey(List<String> columns) {
        primaryKey = List.copyOf(columns);
        return this;
    }

    /** Gives every row this value of a partition column, and limits an overwrite to it. */
    public DeltaSinkBuilder staticPartition(String column, @Nullable String value) {
        staticPartition.put(column, value);
        return this;
    }

    public DeltaSinkBuilder staticPartition(Map<String, String> values) {
        staticPartition.putAll(values);
        return this;
    }

    /** Replaces the table's rows with a bounded input, in one commit at its end. */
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

    public DeltaSinkBuilder compression(String codec) {
        return option(DeltaOptions.PARQUET_COMPRESSION, codec);
    }

    /**
     * Defines a new or replacing table in full, in place of the row type, the partition columns and
     * the properties among the options.
     */
    @Internal
    public DeltaSinkBuilder tableDefinition(Metadata metadata) {
        definition = metadata;
        return this;
    }

    /** Creates the table in the one commit of a bounded input, which fails if a table exists. */
    @Internal
    public DeltaSinkBuilder createWithData() {
        createWithData = true;
        return this;
    }

    /**
     * Replaces the definition and the rows of the table in the one commit of a bounded input, or
     * creates it. Its id and history stay.
     */
    @Internal
    public DeltaSinkBuilder replaceTable() {
        replace = true;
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
        return new DeltaSink();
    }
}
