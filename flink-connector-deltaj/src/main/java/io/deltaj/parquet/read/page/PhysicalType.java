package io.deltaj.parquet.read.page;

import io.deltaj.common.Internal;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.vector.BooleanVector;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.DoubleVector;
import io.deltaj.parquet.vector.FloatVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.LongVector;

import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Type;

import java.util.Arrays;

/**
 * How a column's values are stored, whatever they mean.
 *
 * @param width the bytes of a value; 0 for booleans and for values that vary in length
 */
@Internal
public record PhysicalType(Type type, int width) {
    private static final int INT96_WIDTH = 12;

    public static PhysicalType of(SchemaElement column) {
        UnreadableFile.check(
                column.type != Type.FIXED_LEN_BYTE_ARRAY || column.type_length > 0,
                "a column of fixed length has no length");
        return new PhysicalType(
                column.type,
                switch (column.type) {
                    case BOOLEAN, BYTE_ARRAY -> 0;
                    case INT32, FLOAT -> Integer.BYTES;
                    case INT64, DOUBLE -> Long.BYTES;
                    case INT96 -> INT96_WIDTH;
                    case FIXED_LEN_BYTE_ARRAY -> column.type_length;
                });
    }

    public ColumnVector newVector() {
        return switch (type) {
            case BOOLEAN -> new BooleanVector();
            case INT32 -> new IntVector();
            case INT64 -> new LongVector();
            case FLOAT -> new FloatVector();
            case DOUBLE -> new DoubleVector();
            case INT96, BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY -> new BytesVector();
        };
    }

    /** Returns a vector that holds one bound of the footer's statistics. */
    public ColumnVector decodeBound(byte[] bound) {
        UnreadableFile.check(width == 0 || bound.length == width, "a bound has the wrong length");
        ColumnVector vector = newVector();
        if (vector instanceof BytesVector bytes) {
            bytes.append(bound);
        } else {
            PageCursor in =
                    new PageCursor(
                            Arrays.copyOf(bound, bound.length + PageCursor.SLACK), 0, bound.length);
            ValueDecoder.of(Encoding.PLAIN, this, in, null).read(vector, 1);
        }
        return vector;
    }
}
