package io.deltaj.parquet.read;

import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.read.page.ColumnReader;
import io.deltaj.parquet.vector.ColumnVector;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;
import java.util.function.IntFunction;

/**
 * The requested children of a nested field.
 *
 * @param readers null for a child that the file lacks
 * @param column supplies the parent's levels. If the file lacks every child it is a column that
 *     nobody asked for, which is read for its levels alone.
 */
record Children(List<@Nullable FieldReader> readers, ColumnReader column) {

    void read(IntFunction<ColumnVector> vectors, int records) throws IOException {
        boolean any = false;
        for (int i = 0; i < readers.size(); i++) {
            FieldReader reader = readers.get(i);
            if (reader != null) {
                reader.read(vectors.apply(i), records);
                any = true;
            }
        }
        if (!any) {
            column.read(null, records);
        }
    }

    /** Fills the missing children with nulls, once the parent knows how many rows they have. */
    void complete(IntFunction<ColumnVector> vectors, int rows) {
        for (int i = 0; i < readers.size(); i++) {
            if (readers.get(i) == null) {
                vectors.apply(i).appendNulls(rows);
            }
            UnreadableFile.check(
                    vectors.apply(i).size() == rows, "the columns of a nested field disagree");
        }
    }
}
