package io.deltaj.log.schema;

import io.deltaj.common.Internal;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The column mapping mode: how columns are identified in data files, partition values and
 * statistics.
 */
@Internal
public enum ColumnMapping {
    /** By logical name, which is the name that users see. */
    NONE,
    /** By physical name. */
    NAME,
    /** By field id in data files, and by physical name in partition values and statistics. */
    ID;

    public static final String MODE_PROPERTY = "delta.columnMapping.mode";

    public static ColumnMapping parse(String mode) {
        for (ColumnMapping candidate : values()) {
            if (candidate.name().equalsIgnoreCase(mode.trim())) {
                return candidate;
            }
        }
        throw new IllegalArgumentException(
                "The column mapping mode '" + mode + "' is not one of none, name and id.");
    }

    public String physicalName(StructField field) {
        return this != NONE && field.metadata().get(FieldKeys.PHYSICAL_NAME) instanceof String name
                ? name
                : field.name();
    }

    /**
     * Returns the schema of the data files: the same fields in the same order, under their physical
     * names. With column mapping, each field has a {@link #fieldId}, except the fields inside a
     * user-defined type.
     */
    public StructType physical(StructType schema) {
        return FieldWalker.transform(schema, this::physicalField);
    }

    private StructField physicalField(StructField field) {
        Map<String, Object> metadata = new LinkedHashMap<>(field.metadata());
        metadata.remove(FieldKeys.PARQUET_FIELD_ID);
        if (this == NONE) {
            return unmapped(field.withMetadata(metadata));
        }
        fieldId(field).ifPresent(id -> metadata.put(FieldKeys.PARQUET_FIELD_ID, (long) id));
        return new StructField(physicalName(field), field.type(), field.nullable(), metadata);
    }

    /** Returns the Parquet field id of a field of a {@link #physical} schema. */
    public static OptionalInt fieldId(StructField field) {
        return field.metadata().get(FieldKeys.COLUMN_ID) instanceof Number id
                ? OptionalInt.of(id.intValue())
                : OptionalInt.empty();
    }

    /** Returns the highest field id in a schema, or 0. */
    public static long maxId(StructType schema) {
        AtomicLong max = new AtomicLong();
        FieldWalker.forEach(
                schema, (path, field) -> max.accumulateAndGet(fieldId(field).orElse(0), Math::max));
        return max.get();
    }

    /**
     * Gives an id and a physical name to each field that lacks them.
     *
     * @param maxUsedId the highest id that the table has ever used
     * @param keepNames whether to use the logical names as physical names, because existing files
     *     have them
     */
    public static StructType assign(StructType schema, long maxUsedId, boolean keepNames) {
        AtomicLong last = new AtomicLong(Math.max(maxUsedId, maxId(schema)));
        return FieldWalker.transform(
                schema,
                field -> {
                    StructField mapped = field;
                    if (fieldId(field).isEmpty()) {
                        mapped = mapped.withMetadata(FieldKeys.COLUMN_ID, last.incrementAndGet());
                    }
                    if (!field.metadata().containsKey(FieldKeys.PHYSICAL_NAME)) {
                        String name = keepNames ? field.name() : "col-" + UUID.randomUUID();
                        mapped = mapped.withMetadata(FieldKeys.PHYSICAL_NAME, name);
                    }
                    return mapped;
                });
    }

    /** Removes ids and physical names, which are valid only in the table that assigned them. */
    public static StructType strip(StructType schema) {
        return FieldWalker.transform(schema, ColumnMapping::unmapped);
    }

    private static StructField unmapped(StructField field) {
        Map<String, Object> metadata = new LinkedHashMap<>(field.metadata());
        metadata.keySet().removeIf(key -> key.startsWith("delta.columnMapping."));
        return field.withMetadata(metadata);
    }

    /** Returns the value of {@link #MODE_PROPERTY}. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
