package io.deltaj.parquet.vector;

import io.deltaj.common.Internal;

import java.util.Arrays;

/** Rows that each own a run of consecutive rows in child vectors. A null row owns none. */
@Internal
public abstract sealed class RepeatedVector extends ColumnVector permits ListVector, MapVector {
    private final ColumnVector[] children;
    private int[] offsets = {0};

    RepeatedVector(ColumnVector... children) {
        this.children = children;
    }

    /** Returns the child row of a row's first entry. For {@code size()} it is the end of all. */
    public final int start(int row) {
        return offsets[row];
    }

    public final int length(int row) {
        return offsets[row + 1] - offsets[row];
    }

    /** Adds a row of the entries that were appended to the children since the previous row. */
    public final void endRow() {
        endRowAt(children[0].size);
    }

    /** Adds a row whose entries end before this child row. */
    public final void endRowAt(int childEnd) {
        if (size + 1 == offsets.length) {
            offsets = Arrays.copyOf(offsets, grown(offsets.length, size + 2L));
        }
        offsets[++size] = childEnd;
    }

    @Override
    final void appendPlaceholders(int rows) {
        for (int i = 0; i < rows; i++) {
            endRowAt(offsets[size]);
        }
    }

    @Override
    final void appendValues(ColumnVector source, int from, int rows) {
        RepeatedVector other = (RepeatedVector) source;
        int first = other.offsets[from];
        int shift = offsets[size] - first;
        for (int i = 0; i < children.length; i++) {
            children[i].appendRange(other.children[i], first, other.offsets[from + rows] - first);
        }
        for (int row = from; row < from + rows; row++) {
            endRowAt(other.offsets[row + 1] + shift);
        }
    }

    @Override
    public final void truncate(int rows) {
        super.truncate(rows);
        for (ColumnVector child : children) {
            child.truncate(offsets[rows]);
        }
    }

    @Override
    public final void reset() {
        super.reset();
        for (ColumnVector child : children) {
            child.reset();
        }
    }

    @Override
    public final long memorySize() {
        long bytes = super.memorySize() + (long) offsets.length * Integer.BYTES;
        for (ColumnVector child : children) {
            bytes += child.memorySize();
        }
        return bytes;
    }

    @Override
    public final long dataSize() {
        long bytes = (long) size * Integer.BYTES;
        for (ColumnVector child : children) {
            bytes += child.dataSize();
        }
        return bytes;
    }

    @Override
    public final long dataSize(int from, int rows) {
        long bytes = (long) rows * Integer.BYTES;
        for (ColumnVector child : children) {
            bytes += child.dataSize(offsets[from], offsets[from + rows] - offsets[from]);
        }
        return bytes;
    }
}
