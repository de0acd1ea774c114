package io.deltaj.parquet.vector;

import io.deltaj.common.Internal;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * UTF-8 strings, binaries, and unscaled decimals of more than 18 digits in big-endian two's
 * complement of any length. All rows are slices of one array, in any order, possibly overlapping.
 */
@Internal
public final class BytesVector extends ColumnVector {
    private int[] starts = {};
    private int[] lengths = {};
    private byte[] owned = {};
    private int used;

    /**
     * True if rows may overlap or lie outside {@code owned}. Then {@code used} is not the size of
     * the data.
     */
    private boolean sliced;

    /** Either {@code owned}, or a page or dictionary that must never be written to. */
    private byte[] data = owned;

    /** Returns the array that every row points into. An append may replace it. */
    public byte[] data() {
        return data;
    }

    public int start(int row) {
        return starts[row];
    }

    public int length(int row) {
        return lengths[row];
    }

    /** Returns the backing array of {@link #start}. */
    public int[] starts() {
        return starts;
    }

    /** Returns the backing array of {@link #length}. */
    public int[] lengths() {
        return lengths;
    }

    /** Returns a copy of a value. */
    public byte[] getBytes(int row) {
        return Arrays.copyOfRange(data, starts[row], starts[row] + lengths[row]);
    }

    public String getString(int row) {
        return new String(data, starts[row], lengths[row], StandardCharsets.UTF_8);
    }

    public void append(String value) {
        append(value.getBytes(StandardCharsets.UTF_8));
    }

    public void append(byte[] value) {
        append(value, 0, value.length);
    }

    public void append(byte[] source, int offset, int length) {
        int start = appendBlank(length);
        System.arraycopy(source, offset, data, start, length);
    }

    /**
     * Adds a row for the caller to fill in, and returns where it starts in {@link #data()}, which
     * must be fetched after this call.
     */
    public int appendBlank(int length) {
        detach();
        reserveRows(1);
        reserveBytes(length);
        int start = used;
        starts[size] = start;
        lengths[size++] = length;
        used += length;
        return start;
    }

    /** Makes room for more rows in {@link #starts()} and {@link #lengths()}. */
    public void reserveRows(int rows) {
        if (rows > starts.length - size) {
            int capacity = grown(starts.length, (long) size + rows);
            starts = Arrays.copyOf(starts, capacity);
            lengths = Arrays.copyOf(lengths, capacity);
        }
    }

    /**
     * Adds the rows whose slices of {@code source} the caller has put in {@link #starts()} and
     * {@link #lengths()}, after {@link #reserveRows}. Where it can, the vector points into {@code
     * source} without copying, so that array must not change before a reset or {@link #detach}.
     */
    public void appendSlices(byte[] source, int rows) {
        sliced = true;
        if (data == owned && used == 0) {
            data = source;
        } else if (data != source) {
            detach();
            copyIn(source, size, size + rows);
        }
        size += rows;
    }

    /** Copies the values out of any array that the vector does not own. */
    public void detach() {
        if (data != owned) {
            copyIn(data, 0, size);
        }
    }

    /** Copies the whole span of the slices, so that a repeated dictionary entry is copied once. */
    private void copyIn(byte[] source, int from, int to) {
        int low = source.length;
        int high = 0;
        for (int row = from; row < to; row++) {
            if (lengths[row] > 0) {
                low = Math.min(low, starts[row]);
                high = Math.max(high, starts[row] + lengths[row]);
            }
        }
        int span = Math.max(0, high - low);
        reserveBytes(span);
        System.arraycopy(source, low, owned, used, span);
        for (int row = from; row < to; row++) {
            starts[row] = lengths[row] > 0 ? starts[row] - low + used : 0;
        }
        used += span;
        data = owned;
    }

    private void reserveBytes(int bytes) {
        if (bytes > owned.length - used) {
            owned = Arrays.copyOf(owned, grown(owned.length, (long) used + bytes));
            data = owned;
        }
    }

    @Override
    void appendPlaceholders(int rows) {
        reserveRows(rows);
        Arrays.fill(starts, size, size + rows, 0);
        Arrays.fill(lengths, size, size + rows, 0);
        size += rows;
    }

    @Override
    void appendValues(ColumnVector source, int from, int rows) {
        BytesVector other = (BytesVector) source;
        for (int row = from; row < from + rows; row++) {
            append(other.data, other.starts[row], other.lengths[row]);
        }
    }

    @Override
    void spreadValues(int present) {
        int row = size - 1;
        for (int next = present - 1; next >= 0; row--) {
            int keep = nulls[row] - 1;
            starts[row] = starts[next] & keep;
            lengths[row] = lengths[next] & keep;
            next += keep;
        }
        Arrays.fill(starts, 0, row + 1, 0);
        Arrays.fill(lengths, 0, row + 1, 0);
    }

    @Override
    public void truncate(int rows) {
        if (!sliced) {
            for (int row = rows; row < size; row++) {
                used -= lengths[row];
            }
        }
        super.truncate(rows);
    }

    @Override
    public void reset() {
        super.reset();
        data = owned;
        used = 0;
        sliced = false;
    }

    @Override
    public long memorySize() {
        long borrowed = data == owned ? 0 : data.length;
        return super.memorySize() + 2L * Integer.BYTES * starts.length + owned.length + borrowed;
    }

    @Override
    public long dataSize() {
        return sliced ? dataSize(0, size) : 2L * Integer.BYTES * size + used;
    }

    @Override
    public long dataSize(int from, int rows) {
        long bytes = 2L * Integer.BYTES * rows;
        for (int row = from; row < from + rows; row++) {
            bytes += lengths[row];
        }
        return bytes;
    }
}
