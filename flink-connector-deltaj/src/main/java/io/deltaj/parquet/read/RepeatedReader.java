package io.deltaj.parquet.read;

import io.deltaj.parquet.read.file.StoredField.Nesting;
import io.deltaj.parquet.read.page.ColumnReader;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.ListVector;
import io.deltaj.parquet.vector.MapVector;
import io.deltaj.parquet.vector.RepeatedVector;

import java.io.IOException;

/** Reads a list or a map. */
record RepeatedReader(Nesting nesting, Children children) implements FieldReader {

    @Override
    public ColumnReader column() {
        return children.column();
    }

    @Override
    public void read(ColumnVector into, int records) throws IOException {
        children.read(i -> child(into, i), records);
        int entries = findRows((RepeatedVector) into);
        children.complete(i -> child(into, i), entries);
    }

    private static ColumnVector child(ColumnVector parent, int index) {
        if (parent instanceof MapVector map) {
            return index == 0 ? map.keys() : map.values();
        }
        return ((ListVector) parent).elements();
    }

    /** Returns the number of entries in all rows. */
    private int findRows(RepeatedVector lists) {
        int[] definitions = column().definitions();
        int[] repetitions = column().repetitions();
        int exists = nesting.exists();
        int defined = nesting.definition();
        int outer = nesting.repetition();
        int rows = 0;
        int entries = 0;
        for (int i = 0, slots = column().slots(); i < slots; i++) {
            if (repetitions[i] <= outer && definitions[i] >= exists) {
                if (rows > 0) {
                    lists.endRowAt(entries);
                }
                if (definitions[i] < defined) {
                    lists.setNull(rows);
                }
                rows++;
            }
            entries += repetitions[i] <= outer + 1 && definitions[i] > defined ? 1 : 0;
        }
        if (rows > 0) {
            lists.endRowAt(entries);
        }
        return entries;
    }
}
