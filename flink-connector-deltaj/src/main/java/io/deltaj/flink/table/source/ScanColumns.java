package io.deltaj.flink.table.source;

import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.read.ReadColumn;

import org.apache.flink.table.connector.Projection;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The fields that a scan produces, under the names by which the planner's filters refer to them.
 *
 * @param declared the table's physical columns
 */
record ScanColumns(RowType declared, List<ReadColumn.Data> data, List<MetadataColumn> metadata) {

    static ScanColumns of(RowType declared) {
        int[][] all =
                IntStream.range(0, declared.getFieldCount())
                        .mapToObj(index -> new int[] {index})
                        .toArray(int[][]::new);
        return new ScanColumns(declared, List.of(), List.of()).project(all);
    }

    ScanColumns project(int[][] indexPaths) {
        List<String> names =
                ((RowType) Projection.of(indexPaths).project(declared)).getFieldNames();
        List<ReadColumn.Data> projected = new ArrayList<>();
        for (int[] indexes : indexPaths) {
            List<String> path = new ArrayList<>();
            LogicalType type = declared;
            boolean nullable = false;
            for (int index : indexes) {
                RowType.RowField field = ((RowType) type).getFields().get(index);
                path.add(field.getName());
                type = field.getType();
                nullable |= type.isNullable();
            }
            String name = names.get(projected.size());
            projected.add(new ReadColumn.Data(name, List.copyOf(path), type.copy(nullable)));
        }
        return new ScanColumns(declared, List.copyOf(projected), metadata);
    }

    ScanColumns withMetadata(List<String> keys) {
        return new ScanColumns(
                declared,
                data,
                keys.stream().map(k -> MetadataColumn.find(k).orElseThrow()).toList());
    }

    List<ReadColumn> all() {
        List<ReadColumn> all = new ArrayList<>(data);
        Set<String> names = new HashSet<>(data.stream().map(ReadColumn::name).toList());
        for (MetadataColumn column : metadata) {
            String name = column.key();
            while (!names.add(name)) {
                name += '_';
            }
            all.add(ReadColumn.of(name, column));
        }
        return all;
    }

    /**
     * Returns the table's path for a field of the produced row, or nothing for a metadata column.
     */
    Optional<List<String>> tablePath(List<String> producedPath) {
        for (ReadColumn.Data column : data) {
            if (column.name().equals(producedPath.get(0))) {
                List<String> path = new ArrayList<>(column.path());
                path.addAll(producedPath.subList(1, producedPath.size()));
                return Optional.of(path);
            }
        }
        return Optional.empty();
    }

    /** Whether a column is still at its declared position. */
    boolean isInPlace(String column) {
        int index = declared.getFieldIndex(column);
        return index < data.size() && data.get(index).path().equals(List.of(column));
    }
}
