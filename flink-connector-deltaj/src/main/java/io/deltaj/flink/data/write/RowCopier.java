package io.deltaj.flink.data.write;

import io.deltaj.parquet.vector.StructVector;

import org.apache.flink.table.data.RowData;

/** Appends some fields of a row, in the table's order, to the first children of a struct vector. */
final class RowCopier {
    private final ValueCopier[] fields;
    private final int[] positions;

    /** Takes for each target field its copier and its position in the input. */
    RowCopier(ValueCopier[] fields, int[] positions) {
        this.fields = fields;
        this.positions = positions;
    }

    /** Returns about how many bytes were added. The caller ends the row. */
    int copy(RowData row, StructVector target) {
        int bytes = 0;
        for (int i = 0; i < fields.length; i++) {
            bytes += fields[i].copy(row, positions[i], target.child(i));
        }
        return bytes;
    }
}
