package io.deltaj.flink.sync.event;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * The columns and the key of a source table at one moment. It is immutable. Use one object for many
 * rows, because the sink then need not compare them.
 */
@PublicEvolving
public final class SourceSchema implements Serializable {
    private static final long serialVersionUID = 1L;

    private final RowType rowType;
    private final List<String> key;
    private final List<String> partitionColumns;
    private final boolean inferred;
    private final boolean hidesRenames;

    /** The bytes of a binary row, or none. */
    private final byte[] defaults;

    private final List<String> nullFields;
    private final List<String> required;
    private final int hash;

    private SourceSchema(
            RowType rowType,
            List<String> key,
            List<String> partitionColumns,
            boolean inferred,
            boolean hidesRenames,
            byte[] defaults,
            List<String> nullFields,
            List<String> required) {
        this.rowType = rowType;
        this.key = List.copyOf(key);
        this.partitionColumns = List.copyOf(partitionColumns);
        this.inferred = inferred;
        this.hidesRenames = hidesRenames;
        this.defaults = defaults;
        this.nullFields = List.copyOf(nullFields);
        this.required = List.copyOf(required);
        this.hash = Objects.hash(rowType.getFieldNames(), key);
    }

    /**
     * Returns a schema.
     *
     * @param key the columns of the primary key. Without any, the table only takes inserts
     */
    public static SourceSchema of(RowType rowType, String... key) {
        return of(rowType, List.of(key));
    }

    /** See {@link #of(RowType, String...)}. */
    public static SourceSchema of(RowType rowType, List<String> key) {
        Objects.requireNonNull(rowType, "The row type is null.");
        return new SourceSchema(
                rowType, key, List.of(), false, false, new byte[0], List.of(), List.of());
    }

    /** Returns a schema whose table is partitioned if the sink creates it. */
    public SourceSchema partitionedBy(String... columns) {
        return new SourceSchema(
                rowType,
                key,
                List.of(columns),
                inferred,
                hidesRenames,
                defaults,
                nullFields,
                required);
    }

    /**
     * Returns a schema with the values that stored rows get when a column is added, as after ADD
     * COLUMN with a DEFAULT.
     *
     * @param values a row of the row type, with null for a column without a default
     */
    public SourceSchema withDefaults(RowData values) {
        BinaryRowData row = new RowDataSerializer(rowType).toBinaryRow(values);
        byte[] bytes =
                BinarySegmentUtils.copyToBytes(
                        row.getSegments(), row.getOffset(), row.getSizeInBytes());
        return new SourceSchema(
                rowType,
                key,
                partitionColumns,
                inferred,
                hidesRenames,
                bytes,
                nullFields,
                required);
    }

    /**
     * Returns a schema whose types were guessed from values. A column that the table has keeps its
     * type for as long as each value fits it exactly.
     */
    @Internal
    public SourceSchema asInferred() {
        return new SourceSchema(
                rowType, key, partitionColumns, true, hidesRenames, defaults, nullFields, required);
    }

    /** Returns a schema that knows of fields which have no type yet, because they were null. */
    @Internal
    public SourceSchema withNullFields(List<String> names) {
        return new SourceSchema(
                rowType, key, partitionColumns, inferred, hidesRenames, defaults, names, required);
    }

    @Internal
    public List<String> nullFields() {
        return nullFields;
    }

    /** Returns a schema that knows which fields are NOT NULL in the source. */
    @Internal
    public SourceSchema requiring(List<String> names) {
        return new SourceSchema(
                rowType,
                key,
                partitionColumns,
                inferred,
                hidesRenames,
                defaults,
                nullFields,
                names);
    }

    @Internal
    public List<String> required() {
        return required;
    }

    /** Returns a schema with all columns of a source that does not say when it renames one. */
    @Internal
    public SourceSchema hidingRenames() {
        return new SourceSchema(
                rowType, key, partitionColumns, inferred, true, defaults, nullFields, required);
    }

    @Internal
    public boolean hidesRenames() {
        return hidesRenames;
    }

    public RowType rowType() {
        return rowType;
    }

    public List<String> key() {
        return key;
    }

    public List<String> partitionColumns() {
        return partitionColumns;
    }

    @Internal
    public boolean isInferred() {
        return inferred;
    }

    /** Returns the row that {@link #withDefaults} was given, if any. */
    public @Nullable RowData defaults() {
        if (defaults.length == 0) {
            return null;
        }
        BinaryRowData row = new BinaryRowData(rowType.getFieldCount());
        row.pointTo(MemorySegmentFactory.wrap(defaults.clone()), 0, defaults.length);
        return row;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof SourceSchema schema
                        && hash == schema.hash
                        && rowType.equals(schema.rowType)
                        && key.equals(schema.key)
                        && partitionColumns.equals(schema.partitionColumns)
                        && nullFields.equals(schema.nullFields)
                        && required.equals(schema.required)
                        && inferred == schema.inferred
                        && hidesRenames == schema.hidesRenames
                        && Arrays.equals(defaults, schema.defaults));
    }

    @Override
    public int hashCode() {
        return hash;
    }

    @Override
    public String toString() {
        return rowType.asSummaryString() + (key.isEmpty() ? "" : " with the key " + key);
    }
}
