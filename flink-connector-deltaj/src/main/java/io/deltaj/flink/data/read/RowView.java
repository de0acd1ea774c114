package io.deltaj.flink.data.read;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RawValueData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.Variant;

import java.util.StringJoiner;

/** A view of one position in column vectors as a row. */
final class RowView implements RowData {
    private final ColumnView[] fields;
    private final int row;
    private RowKind kind = RowKind.INSERT;

    RowView(ColumnView[] fields, int row) {
        this.fields = fields;
        this.row = row;
    }

    @Override
    public int getArity() {
        return fields.length;
    }

    @Override
    public RowKind getRowKind() {
        return kind;
    }

    @Override
    public void setRowKind(RowKind newKind) {
        kind = newKind;
    }

    @Override
    public boolean isNullAt(int pos) {
        return fields[pos].isNull(row);
    }

    @Override
    public boolean getBoolean(int pos) {
        return fields[pos].getBoolean(row);
    }

    @Override
    public byte getByte(int pos) {
        return (byte) fields[pos].getInt(row);
    }

    @Override
    public short getShort(int pos) {
        return (short) fields[pos].getInt(row);
    }

    @Override
    public int getInt(int pos) {
        return fields[pos].getInt(row);
    }

    @Override
    public long getLong(int pos) {
        return fields[pos].getLong(row);
    }

    @Override
    public float getFloat(int pos) {
        return fields[pos].getFloat(row);
    }

    @Override
    public double getDouble(int pos) {
        return fields[pos].getDouble(row);
    }

    @Override
    public StringData getString(int pos) {
        return fields[pos].getString(row);
    }

    @Override
    public DecimalData getDecimal(int pos, int precision, int scale) {
        return fields[pos].getDecimal(row, precision, scale);
    }

    @Override
    public TimestampData getTimestamp(int pos, int precision) {
        return fields[pos].getTimestamp(row);
    }

    @Override
    public byte[] getBinary(int pos) {
        return fields[pos].getBinary(row);
    }

    @Override
    public Variant getVariant(int pos) {
        return fields[pos].getVariant(row);
    }

    @Override
    public ArrayData getArray(int pos) {
        return fields[pos].getArray(row);
    }

    @Override
    public MapData getMap(int pos) {
        return fields[pos].getMap(row);
    }

    @Override
    public RowData getRow(int pos, int numFields) {
        return fields[pos].getRow(row);
    }

    @Override
    public <T> RawValueData<T> getRawValue(int pos) {
        throw new UnsupportedOperationException("Delta has no RAW type.");
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(",", kind.shortString() + '(', ")");
        for (ColumnView field : fields) {
            text.add(field.print(row));
        }
        return text.toString();
    }
}
