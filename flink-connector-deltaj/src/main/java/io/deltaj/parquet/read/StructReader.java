package io.deltaj.parquet.read;

import io.deltaj.parquet.read.file.StoredField.Nesting;
import io.deltaj.parquet.read.page.ColumnReader;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.StructVector;

import java.io.IOException;

/** Reads a struct. */
record StructReader(Nesting nesting, Children children) implements FieldReader {

    @Override
    public ColumnReader column() {
        return children.column();
    }

    @Override
    public void read(ColumnVector into, int records) throws IOException {
        StructVector struct = (StructVector) into;
        children.read(struct::child, records);
        ColumnReader column = column();
        boolean listBelow = column.leaf().nesting().repetition() > nesting.repetition();
        struct.endRows(
                column.allPresent() && !listBelow ? column.slots() : markNulls(struct, listBelow));
        children.complete(struct::child, struct.size());
    }

    /** Returns the number of rows. */
    private int markNulls(StructVector struct, boolean listBelow) {
        int[] definitions = column().definitions();
        int[] repetitions = column().repetitions();
        int rows = 0;
        for (int i = 0, slots = column().slots(); i < slots; i++) {
            if (definitions[i] >= nesting.exists()
                    && (!listBelow || repetitions[i] <= nesting.repetition())) {
                if (definitions[i] < nesting.definition()) {
                    struct.setNull(rows);
                }
                rows++;
            }
        }
        return rows;
    }
}
