package io.deltaj.parquet.vector;

import io.deltaj.common.Internal;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;

import java.util.List;

/**
 * Rows held as one vector per column. Append one value to every column and then call {@link
 * #endRow}. A batch without columns still counts its rows.
 */
@Internal
public final class ColumnBatch {
    private final StructVector rows;
    private long firstRowIndex;

    /** Wraps vectors that already hold {@code size} rows, without copying them. */
    public ColumnBatch(List<ColumnVector> columns, int size) {
        this.rows = new StructVector(columns);
        rows.endRows(size);
    }

    /** Returns an empty batch for these columns. */
    public static ColumnBatch of(List<Field> fields) {
        return new ColumnBatch(fields.stream().map(Field::type).map(ColumnVector::of).toList(), 0);
    }

    public int size() {
        return rows.size();
    }

    public int columnCount() {
        return rows.childCount();
    }

    public ColumnVector column(int index) {
        return rows.child(index);
    }

    /** Returns the same rows as a vector of {@link FieldType.Struct}. */
    public StructVector asStruct() {
        return rows;
    }

    /** Returns, for a batch that was read, the index of its first row in the whole file. */
    public long firstRowIndex() {
        return firstRowIndex;
    }

    public void setFirstRowIndex(long index) {
        firstRowIndex = index;
    }

    public void endRow() {
        rows.endRow();
    }

    /** Removes the values that were appended since the last row was ended. */
    public void abandonRow() {
        rows.truncate(rows.size());
    }

    public void endRows(int count) {
        rows.endRows(count);
    }

    public void appendFrom(ColumnBatch source, int row) {
        rows.appendFrom(source.rows, row);
    }

    public void appendRange(ColumnBatch source, int from, int count) {
        rows.appendRange(source.rows, from, count);
    }

    /** Empties the batch and keeps its arrays. */
    public void reset() {
        rows.reset();
    }

    /** Returns the heap bytes held, spare capacity included. */
    public long memorySize() {
        return rows.memorySize();
    }

    /** Returns the bytes that a copy of the present rows takes. */
    public long dataSize() {
        return rows.dataSize();
    }

    /** Returns the bytes that a copy of consecutive rows takes. */
    public long dataSize(int from, int count) {
        return rows.dataSize(from, count);
    }

    /**
     * Returns how many of {@code count} consecutive rows to take for about {@code bytes}, at least
     * one.
     */
    public int rowsWithin(int from, int count, long bytes) {
        int fitting = count;
        while (fitting > 1) {
            long size = dataSize(from, fitting);
            if (size <= bytes) {
                break;
            }
            // Shrinking by a quarter at least keeps this quick if one row holds most of the bytes.
            fitting = (int) (fitting * Math.min(0.75, (double) bytes / size));
        }
        return Math.max(1, fitting);
    }
}
