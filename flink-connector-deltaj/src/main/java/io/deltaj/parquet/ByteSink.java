package io.deltaj.parquet;

import io.deltaj.common.DeltaException;
import io.deltaj.common.Internal;

import java.io.OutputStream;
import java.util.Arrays;

/** A growable array of bytes that hot loops write to directly. */
@Internal
public final class ByteSink extends OutputStream {
    private static final int MAX_SIZE = Integer.MAX_VALUE - 16;

    private byte[] bytes = {};
    private int size;

    /** Returns the backing array. It is replaced when the sink grows. */
    public byte[] bytes() {
        return bytes;
    }

    public int size() {
        return size;
    }

    public int capacity() {
        return bytes.length;
    }

    /**
     * Sets the size: lower to drop bytes, or higher to include bytes written after {@link
     * #reserve}.
     */
    public void setSize(int newSize) {
        size = newSize;
    }

    /** Makes room after the end, and returns the backing array. */
    public byte[] reserve(long more) {
        if (more > bytes.length - size) {
            grow(size + more);
        }
        return bytes;
    }

    private void grow(long needed) {
        if (needed > MAX_SIZE) {
            throw new DeltaException("A Parquet page cannot exceed 2 GB. Use smaller values.");
        }
        bytes = Arrays.copyOf(bytes, (int) Math.min(MAX_SIZE, Math.max(needed, 2L * bytes.length)));
    }

    @Override
    public void write(int value) {
        reserve(1)[size++] = (byte) value;
    }

    @Override
    public void write(byte[] source, int offset, int length) {
        System.arraycopy(source, offset, reserve(length), size, length);
        size += length;
    }

    /** Writes the lowest {@code width} bytes of a number, the lowest first. */
    public void writeLittleEndian(long value, int width) {
        LittleEndian.putLong(reserve(Long.BYTES), size, value);
        size += width;
    }

    public void writeVarInt(int value) {
        int rest = value;
        while ((rest & ~0x7F) != 0) {
            write(rest | 0x80);
            rest >>>= 7;
        }
        write(rest);
    }

    public byte[] toByteArray() {
        return Arrays.copyOf(bytes, size);
    }

    /** Empties the sink and frees its array. */
    public void release() {
        bytes = new byte[0];
        size = 0;
    }
}
