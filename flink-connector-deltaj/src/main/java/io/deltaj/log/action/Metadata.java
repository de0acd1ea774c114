package io.deltaj.log.action;

import io.deltaj.common.Internal;
import io.deltaj.common.Supported;
import io.deltaj.log.schema.SchemaJson;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.TableColumns;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * A table's identity, schema, partitioning and properties. The schema is parsed on first use, so
 * that a table with an unknown type is refused with the name of its unsupported feature, not with a
 * parse error.
 */
@Supported
public final class Metadata implements Action {
    private static final long serialVersionUID = 1L;

    private final String id;
    private final @Nullable String name;
    private final @Nullable String description;
    private final Format format;
    private final String schemaString;
    private final List<String> partitionColumns;
    private final Map<String, String> configuration;
    private final @Nullable Long createdTime;
    private transient volatile @Nullable StructType schema;
    private transient volatile @Nullable TableColumns columns;

    /** The encoding of the data files. */
    public record Format(String provider, Map<String, String> options) implements Serializable {
        public static final Format PARQUET = new Format("parquet", Map.of());

        public Format {
            options = OrderedMaps.copyOf(options);
        }
    }

    @Internal
    public Metadata(
            String id,
            @Nullable String name,
            @Nullable String description,
            Format format,
            String schemaString,
            List<String> partitionColumns,
            Map<String, String> configuration,
            @Nullable Long createdTime) {
        this.id = id;
        this.name = name;
        this.description = description;
        this.format = format;
        this.schemaString = schemaString;
        this.partitionColumns = List.copyOf(partitionColumns);
        this.configuration = OrderedMaps.copyOf(configuration);
        this.createdTime = createdTime;
    }

    /** Describes a new, unpartitioned table with a random id. */
    public static Metadata of(StructType schema) {
        return of(schema, List.of(), Map.of());
    }

    /** Describes a new table with a random id. */
    public static Metadata of(
            StructType schema, List<String> partitionColumns, Map<String, String> configuration) {
        return new Metadata(
                UUID.randomUUID().toString(),
                null,
                null,
                Format.PARQUET,
                SchemaJson.toJson(schema),
                partitionColumns,
                configuration,
                System.currentTimeMillis());
    }

    public String id() {
        return id;
    }

    public @Nullable String name() {
        return name;
    }

    public @Nullable String description() {
        return description;
    }

    public Format format() {
        return format;
    }

    public String schemaString() {
        return schemaString;
    }

    /** Returns all columns, including partition columns, under their logical names. */
    public StructType schema() {
        StructType parsed = schema;
        if (parsed == null) {
            parsed = SchemaJson.parse(schemaString);
            schema = parsed;
        }
        return parsed;
    }

    /** Returns the schema resolved against column mapping and partitioning, built on first use. */
    @Internal
    public TableColumns columns() {
        TableColumns resolved = columns;
        if (resolved == null) {
            // Early writers could commit a table before it had a schema.
            StructType known = schemaString.isEmpty() ? StructType.of() : schema();
            resolved = new TableColumns(known, partitionColumns, configuration);
            columns = resolved;
        }
        return resolved;
    }

    /** Returns the logical names of the partition columns. */
    public List<String> partitionColumns() {
        return partitionColumns;
    }

    /** Returns the table properties. */
    public Map<String, String> configuration() {
        return configuration;
    }

    public @Nullable Long createdTime() {
        return createdTime;
    }

    public Metadata withId(String newId) {
        return new Metadata(
                newId,
                name,
                description,
                format,
                schemaString,
                partitionColumns,
                configuration,
                createdTime);
    }

    public Metadata withName(@Nullable String newName) {
        return new Metadata(
                id,
                newName,
                description,
                format,
                schemaString,
                partitionColumns,
                configuration,
                createdTime);
    }

    public Metadata withDescription(@Nullable String text) {
        return new Metadata(
                id, name, text, format, schemaString, partitionColumns, configuration, createdTime);
    }

    public Metadata withSchema(StructType newSchema) {
        return new Metadata(
                id,
                name,
                description,
                format,
                SchemaJson.toJson(newSchema),
                partitionColumns,
                configuration,
                createdTime);
    }

    public Metadata withPartitionColumns(List<String> columns) {
        return new Metadata(
                id, name, description, format, schemaString, columns, configuration, createdTime);
    }

    public Metadata withConfiguration(Map<String, String> properties) {
        return new Metadata(
                id,
                name,
                description,
                format,
                schemaString,
                partitionColumns,
                properties,
                createdTime);
    }

    /** Returns this metadata with one property added or replaced. */
    public Metadata withProperty(String key, String value) {
        return withConfiguration(OrderedMaps.with(configuration, key, value));
    }

    public Metadata withCreatedTime(@Nullable Long timestamp) {
        return new Metadata(
                id,
                name,
                description,
                format,
                schemaString,
                partitionColumns,
                configuration,
                timestamp);
    }

    private List<Object> fields() {
        return Arrays.asList(
                id,
                name,
                description,
                format,
                schemaString,
                partitionColumns,
                configuration,
                createdTime);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Metadata that && fields().equals(that.fields());
    }

    @Override
    public int hashCode() {
        return fields().hashCode();
    }

    @Override
    public String toString() {
        return "Metadata" + fields();
    }
}
