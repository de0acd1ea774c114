package io.deltaj.flink.data.write;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.TableError;
import io.deltaj.log.partition.PartitionValues;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.TableColumns;
import io.deltaj.storage.Location;

import org.jspecify.annotations.Nullable;

import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * The partition values that all rows of a write must have, as in {@code INSERT ... PARTITION (day =
 * ...)}.
 */
final class StaticPartition {
    private final Location table;
    private final Map<String, @Nullable Object> values =
            new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    StaticPartition(WritePlan plan) {
        this.table = plan.root();
        TableColumns columns = plan.columns();
        for (Map.Entry<String, String> entry : plan.staticPartition().entrySet()) {
            String name = entry.getKey();
            if (!columns.isPartition(name)) {
                throw TableError.of(table, "is not partitioned by `%s`", name)
                        .remedy(
                                "Name only its partition columns: %s",
                                columns.partitions().names());
            }
            StructField column = columns.get(name);
            try {
                values.put(name, PartitionValues.parse(entry.getValue(), column.type()));
            } catch (IllegalArgumentException e) {
                throw TableError.of(
                                table,
                                "cannot have the partition `%s` = '%s'",
                                name,
                                entry.getValue())
                        .remedy("Give a value of type %s", column.type());
            }
        }
    }

    boolean fixes(StructField column) {
        return values.containsKey(column.name());
    }

    @Nullable Object value(StructField column) {
        return values.get(column.name());
    }

    /** Throws if a row's partition value, in the log's text form, differs from the static one. */
    void check(StructField column, @Nullable String text) {
        if (!fixes(column)) {
            return;
        }
        String expected = PartitionValues.format(value(column), column.type());
        if (!Objects.equals(expected, text)) {
            throw TableError.cannot(
                            "write to",
                            table,
                            "a row has `%s` = %s, but the write is to the partition %s",
                            column.name(),
                            text,
                            expected)
                    .as(BadRowException.of(table, Reason.PARTITION, column.name()))
                    .remedy("Filter such rows out, or drop the static value");
        }
    }
}
