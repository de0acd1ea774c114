package io.deltaj.parquet.vector;

import io.deltaj.common.Internal;

import java.util.List;

/**
 * Structs, and variants as a struct of metadata and value. Each child has one row for each row of
 * this vector: append one value to every child and then call {@link #endRow}. Appending a null
 * appends to the children itself.
 */
@Internal
public final class StructVector extends ColumnVector {
    private final ColumnVector[] children;

    public StructVector(List<ColumnVector> children) {
        this.children = children.toArray(ColumnVector[]::new);
    }

    public int childCount() {
        return children.length;
    }

    public ColumnVector child(int index) {
        return children[index];
    }

    public void endRow() {
        size++;
    }

    public void endRows(int rows) {
        size += rows;
    }

    @Override
    void appendPlaceholders(int rows) {
        for (ColumnVector child : children) {
            child.appendNulls(rows);
        }
        size += rows;
    }

    @Override
    void appendValues(ColumnVector source, int from, int rows) {
        for (int i = 0; i < children.length; i++) {
            children[i].appendRange(((StructVector) source).children[i], from, rows);
        }
        size += rows;
    }

    @Override
    public void truncate(int rows) {
        super.truncate(rows);
        for (ColumnVector child : children) {
            child.truncate(rows);
        }
    }

    @Override
    public void reset() {
        super.reset();
        for (ColumnVector child : children) {
            child.reset();
        }
    }

    @Override
    public long memorySize() {
        long bytes = super.memorySize();
        for (ColumnVector child : children) {
            bytes += child.memorySize();
        }
        return bytes;
    }

    @Override
    public long dataSize() {
        long bytes = 0;
        for (ColumnVector child : children) {
            bytes += child.dataSize();
        }
        return bytes;
    }

    @Override
    public long dataSize(int from, int rows) {
        long bytes = 0;
        for (ColumnVector child : children) {
            bytes += child.dataSize(from, rows);
        }
        return bytes;
    }
}
