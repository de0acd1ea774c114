package io.deltaj.parquet.read;

import io.deltaj.parquet.read.convert.Conversion;
import io.deltaj.parquet.read.page.ColumnReader;
import io.deltaj.parquet.vector.ColumnVector;

import java.io.IOException;

/** Reads a primitive field. Values that need a conversion are first read into {@code stored}. */
record PrimitiveReader(ColumnReader column, Conversion conversion, ColumnVector stored)
        implements FieldReader {

    @Override
    public void read(ColumnVector into, int records) throws IOException {
        if (conversion.isNeeded()) {
            stored.reset();
            column.read(stored, records);
            conversion.apply(stored, into);
        } else {
            column.read(into, records);
        }
        column.insertNulls(into);
    }
}
