package io.deltaj.flink.data.read;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RawValueData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.variant.Variant;

/** Consecutive positions in a vector, as an array. */
final class ArrayView implements ArrayData {
    private final ColumnView elements;
    private final int start;
    private final int size;

    ArrayView(ColumnView elements, int start, int size) {
        this.elements = elements;
        this.start = start;
        this.size = size;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public boolean isNullAt(int pos) {
        return elements.isNull(start + pos);
    }

    @Override
    public boolean getBoolean(int pos) {
        return elements.getBoolean(start + pos);
    }

    @Override
    public byte getByte(int pos) {
        return (byte) elements.getInt(start + pos);
    }

    @Override
    public short getShort(int pos) {
        return (short) elements.getInt(start + pos);
    }

    @Override
    public int getInt(int pos) {
        return elements.getInt(start + pos);
    }

    @Override
    public long getLong(int pos) {
        return elements.getLong(start + pos);
    }

    @Override
    public float getFloat(int pos) {
        return elements.getFloat(start + pos);
    }

    @Override
    public double getDouble(int pos) {
        return elements.getDouble(start + pos);
    }

    @Override
    public StringData getString(int pos) {
        return elements.getString(start + pos);
    }

    @Override
    public DecimalData getDecimal(int pos, int precision, int scale) {
        return elements.getDecimal(start + pos, precision, scale);
    }

    @Override
    public TimestampData getTimestamp(int pos, int precision) {
        return elements.getTimestamp(start + pos);
    }

    @Override
    public byte[] getBinary(int pos) {
        return elements.getBinary(start + pos);
    }

    @Override
    public Variant getVariant(int pos) {
        return elements.getVariant(start + pos);
    }

    @Override
    public ArrayData getArray(int pos) {
        return elements.getArray(start + pos);
    }

    @Override
    public MapData getMap(int pos) {
        return elements.getMap(start + pos);
    }

    @Override
    public RowData getRow(int pos, int numFields) {
        return elements.getRow(start + pos);
    }

    @Override
    public <T> RawValueData<T> getRawValue(int pos) {
        throw new UnsupportedOperationException("Delta has no RAW type.");
    }

    @Override
    public boolean[] toBooleanArray() {
        boolean[] values = new boolean[size];
        for (int i = 0; i < size; i++) {
            values[i] = getBoolean(present(i));
        }
        return values;
    }

    @Override
    public byte[] toByteArray() {
        byte[] values = new byte[size];
        for (int i = 0; i < size; i++) {
            values[i] = getByte(present(i));
        }
        return values;
    }

    @Override
    public short[] toShortArray() {
        short[] values = new short[size];
        for (int i = 0; i < size; i++) {
            values[i] = getShort(present(i));
        }
        return values;
    }

    @Override
    public int[] toIntArray() {
        int[] values = new int[size];
        for (int i = 0; i < size; i++) {
            values[i] = getInt(present(i));
        }
        return values;
    }

    @Override
    public long[] toLongArray() {
        long[] values = new long[size];
        for (int i = 0; i < size; i++) {
            values[i] = getLong(present(i));
        }
        return values;
    }

    @Override
    public float[] toFloatArray() {
        float[] values = new float[size];
        for (int i = 0; i < size; i++) {
            values[i] = getFloat(present(i));
        }
        return values;
    }

    @Override
    public double[] toDoubleArray() {
        double[] values = new double[size];
        for (int i = 0; i < size; i++) {
            values[i] = getDouble(present(i));
        }
        return values;
    }

    private int present(int pos) {
        if (isNullAt(pos)) {
            throw new IllegalStateException("An array with a null has no primitive form.");
        }
        return pos;
    }
}
