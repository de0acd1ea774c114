package io.deltaj.log.partition;

import io.deltaj.common.Internal;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.StructField;

import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;

/**
 * Values of some or all partition columns, in the canonical form in which partitions are compared.
 * The log's own text cannot be compared, because engines spell one timestamp or decimal in
 * different ways.
 *
 * @param values the text that {@link PartitionValues#format} gives, by logical column name
 */
@Internal
public record Partition(Map<String, @Nullable String> values) {
    public Partition {
        values = Collections.unmodifiableMap(values);
    }

    /** Returns the partition of a file with these partition values, in the table's column order. */
    public static Partition ofFile(Metadata table, Map<String, String> partitionValues) {
        Map<String, @Nullable String> values = new LinkedHashMap<>();
        for (StructField column : table.columns().partitions().fields()) {
            values.put(column.name(), canonical(table, column, partitionValues));
        }
        return new Partition(values);
    }

    /**
     * Parses values that a user gave for some of the partition columns.
     *
     * @param spec by logical name, in any letter case
     * @param zone the time zone of a timestamp without an offset
     * @throws IllegalArgumentException if a text is not a value of its column's type
     */
    public static Partition ofSpec(Metadata table, Map<String, String> spec, ZoneId zone) {
        Map<String, @Nullable String> values = new LinkedHashMap<>();
        spec.forEach(
                (name, text) -> {
                    StructField column = table.columns().get(name);
                    Object value = PartitionValues.parse(text, column.type(), zone);
                    values.put(column.name(), PartitionValues.format(value, column.type()));
                });
        return new Partition(values);
    }

    /** Returns whether a file with these partition values has every value of this partition. */
    public boolean contains(Metadata table, Map<String, String> partitionValues) {
        for (Map.Entry<String, @Nullable String> entry : values.entrySet()) {
            StructField column = table.columns().get(entry.getKey());
            if (!Objects.equals(entry.getValue(), canonical(table, column, partitionValues))) {
                return false;
            }
        }
        return true;
    }

    private static @Nullable String canonical(
            Metadata table, StructField column, Map<String, String> partitionValues) {
        return PartitionValues.format(
                PartitionValues.read(table, column, partitionValues), column.type());
    }

    /** Returns text for a message, such as {@code (city = 'Oslo', day = NULL)}. */
    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(", ", "(", ")");
        values.forEach(
                (name, value) ->
                        text.add(name + " = " + (value == null ? "NULL" : "'" + value + "'")));
        return text.toString();
    }
}
