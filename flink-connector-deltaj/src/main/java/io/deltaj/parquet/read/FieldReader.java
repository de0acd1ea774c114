package io.deltaj.parquet.read;

import io.deltaj.parquet.read.page.ColumnReader;
import io.deltaj.parquet.vector.ColumnVector;

import java.io.IOException;

/** Reads one stored field. */
interface FieldReader {

    /** Fills an empty vector with the field's rows in the next records. */
    void read(ColumnVector into, int records) throws IOException;

    /** Returns a column below this field. Its levels also describe every field above. */
    ColumnReader column();
}
