package io.deltaj.parquet.read.page;

import io.deltaj.parquet.LittleEndian;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.DoubleVector;
import io.deltaj.parquet.vector.FloatVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.LongVector;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Plain values other than booleans: numbers are copied in bulk, and bytes stay in the page. */
final class PlainDecoder implements ValueDecoder {
    private final int width;
    private final PageCursor in;

    PlainDecoder(PhysicalType type, PageCursor in) {
        this.width = type.width();
        this.in = in;
    }

    @Override
    public void read(ColumnVector into, int count) {
        if (into instanceof BytesVector bytes) {
            in.require((long) count * (width == 0 ? Integer.BYTES : width));
            bytes.reserveRows(count);
            if (width == 0) {
                sliceByPrefix(bytes.starts(), bytes.lengths(), bytes.size(), count);
            } else {
                sliceByWidth(bytes.starts(), bytes.lengths(), bytes.size(), count);
            }
            bytes.appendSlices(in.bytes, count);
        } else {
            readNumbers(into, count);
        }
    }

    @Override
    public void skip(int count) {
        if (width > 0) {
            in.take((long) count * width);
            return;
        }
        for (int i = 0; i < count; i++) {
            in.take(LittleEndian.getInt(in.bytes, in.take(Integer.BYTES)));
        }
    }

    private void readNumbers(ColumnVector into, int count) {
        int start = in.take((long) count * width);
        ByteBuffer source =
                ByteBuffer.wrap(in.bytes, start, count * width).order(ByteOrder.LITTLE_ENDIAN);
        int at = into.size();
        if (into instanceof LongVector longs) {
            source.asLongBuffer().get(longs.extend(count), at, count);
        } else if (into instanceof IntVector ints) {
            source.asIntBuffer().get(ints.extend(count), at, count);
        } else if (into instanceof DoubleVector doubles) {
            source.asDoubleBuffer().get(doubles.extend(count), at, count);
        } else {
            source.asFloatBuffer().get(((FloatVector) into).extend(count), at, count);
        }
    }

    private void sliceByPrefix(int[] starts, int[] lengths, int at, int count) {
        byte[] page = in.bytes;
        int position = in.position;
        for (int row = at; row < at + count; row++) {
            int length = LittleEndian.getInt(page, position);
            position += Integer.BYTES;
            UnreadableFile.check(
                    length >= 0 && length <= in.end - position, "a value overruns its page");
            starts[row] = position;
            lengths[row] = length;
            position += length;
        }
        in.position = position;
    }

    private void sliceByWidth(int[] starts, int[] lengths, int at, int count) {
        int start = in.take((long) count * width);
        for (int i = 0; i < count; i++) {
            starts[at + i] = start + i * width;
            lengths[at + i] = width;
        }
    }
}
