package io.deltaj.flink.sink.mode;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** Hashes a row's partition values, which never have a nested type. */
final class PartitionHash implements Shuffle.RowHash {
    private static final long serialVersionUID = 1L;

    private final RowData.FieldGetter[] values;

    PartitionHash(RowType rowType, List<Integer> columns) {
        // The getters accept null, so that a null in a NOT NULL column reaches the writer,
        // whose error names the column.
        this.values =
                columns.stream()
                        .map(
                                column ->
                                        RowData.createFieldGetter(
                                                rowType.getTypeAt(column).copy(true), column))
                        .toArray(RowData.FieldGetter[]::new);
    }

    @Override
    public int of(RowData row) {
        int hash = 0;
        for (RowData.FieldGetter getter : values) {
            Object value = getter.getFieldOrNull(row);
            hash =
                    31 * hash
                            + (value instanceof byte[] bytes
                                    ? Arrays.hashCode(bytes)
                                    : Objects.hashCode(value));
        }
        return hash;
    }
}
