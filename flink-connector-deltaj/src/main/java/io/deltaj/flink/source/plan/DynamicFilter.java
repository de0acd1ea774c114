package io.deltaj.flink.source.plan;

import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.flink.data.type.TypeMapping;
import io.deltaj.flink.source.query.SourceQuery;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.partition.PartitionValues;
import io.deltaj.log.schema.StructField;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.connector.source.DynamicFilteringData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.LogicalType;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Dynamic partition pruning: keeps the files whose partition values occur on the other side of a
 * join.
 */
@Internal
public final class DynamicFilter implements Predicate<FileSlice> {
    private final DynamicFilteringData keys;
    private final Metadata metadata;
    private final List<StructField> columns;

    private DynamicFilter(DynamicFilteringData keys, Metadata metadata, List<StructField> columns) {
        this.keys = keys;
        this.metadata = metadata;
        this.columns = columns;
    }

    /**
     * Returns a filter that keeps all files if keys and partition values cannot be compared
     * reliably.
     */
    public static Predicate<FileSlice> of(SourceQuery query, DynamicFilteringData keys) {
        Metadata metadata = query.plan().metadata();
        List<String> names = query.dynamicFilterColumns();
        if (!keys.isFiltering() || names.size() != keys.getRowType().getFieldCount()) {
            return slice -> true;
        }

        List<StructField> columns = new ArrayList<>();
        for (String name : names) {
            LogicalType keyType = keys.getRowType().getTypeAt(columns.size());
            StructField column = metadata.schema().find(name).orElse(null);
            if (column == null
                    || !metadata.columns().isPartition(name)
                    || !isComparable(column, keyType)) {
                return slice -> true;
            }
            columns.add(column);
        }
        return new DynamicFilter(keys, metadata, columns);
    }

    /** Flink looks keys up by {@code equals}, which matches SQL's equality only for these types. */
    private static boolean isComparable(StructField column, LogicalType keyType) {
        return switch (keyType.getTypeRoot()) {
            case BOOLEAN, TINYINT, SMALLINT, INTEGER, BIGINT, DATE, VARCHAR ->
                    TypeMapping.toFlink(column.type(), true).is(keyType.getTypeRoot());
            default -> false;
        };
    }

    @Override
    public boolean test(FileSlice slice) {
        Map<String, String> values = slice.file().partitionValues();
        if (values == null) {
            return true;
        }
        GenericRowData key = new GenericRowData(columns.size());
        for (int i = 0; i < columns.size(); i++) {
            Object value = PartitionValues.read(metadata, columns.get(i), values);
            key.setField(i, FlinkValues.toFlink(value, keys.getRowType().getTypeAt(i)));
        }
        return keys.contains(key);
    }
}
