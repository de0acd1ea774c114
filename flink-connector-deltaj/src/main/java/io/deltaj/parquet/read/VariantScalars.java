package io.deltaj.parquet.read;

import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.read.convert.Annotation;
import io.deltaj.parquet.read.convert.Annotation.Kind;
import io.deltaj.parquet.read.file.StoredField;
import io.deltaj.parquet.read.file.UnreadableFile;
import io.deltaj.parquet.vector.BooleanVector;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.DoubleVector;
import io.deltaj.parquet.vector.FloatVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.LongVector;

/** Encodes the values of one shredded primitive column. */
final class VariantScalars {
    private static final int SHORT_STRING = 1;
    private static final int MAX_SHORT_STRING = 63;

    /** The primitive types in the order of their ids, with the bytes of their value if fixed. */
    private enum Tag {
        NULL(0),
        TRUE(0),
        FALSE(0),
        INT8(1),
        INT16(2),
        INT32(4),
        INT64(8),
        DOUBLE(8),
        DECIMAL4(4),
        DECIMAL8(8),
        DECIMAL16(16),
        DATE(4),
        INSTANT(8),
        LOCAL_TIMESTAMP(8),
        FLOAT(4),
        BINARY(0),
        STRING(0),
        TIME(8),
        INSTANT_NANOS(8),
        LOCAL_TIMESTAMP_NANOS(8),
        UUID(16);

        final int width;

        Tag(int width) {
            this.width = width;
        }

        @SuppressWarnings("EnumOrdinal")
        void writeTo(ByteSink out) {
            out.write(ordinal() << 2);
        }
    }

    private final ColumnVector vector;
    private final Annotation annotation;
    private final Tag tag;

    VariantScalars(StoredField.Leaf column, ColumnVector vector) {
        this.vector = vector;
        this.annotation = Annotation.of(column.element());
        this.tag = tagOf(column, annotation);
    }

    private static Tag tagOf(StoredField.Leaf column, Annotation annotation) {
        Kind kind = annotation.kind();
        boolean nanos = annotation.size() == Annotation.NANOS;
        boolean timed = nanos || annotation.size() == Annotation.MICROS;
        Tag tag =
                switch (column.element().type) {
                    case BOOLEAN -> Tag.TRUE;
                    case FLOAT -> Tag.FLOAT;
                    case DOUBLE -> Tag.DOUBLE;
                    case INT32 ->
                            switch (kind) {
                                case NONE -> Tag.INT32;
                                case SIGNED ->
                                        annotation.size() == 8
                                                ? Tag.INT8
                                                : annotation.size() == 16 ? Tag.INT16 : Tag.INT32;
                                case DECIMAL -> Tag.DECIMAL4;
                                case DATE -> Tag.DATE;
                                default -> null;
                            };
                    case INT64 ->
                            switch (kind) {
                                case NONE, SIGNED -> Tag.INT64;
                                case DECIMAL -> Tag.DECIMAL8;
                                case TIME -> nanos ? null : Tag.TIME;
                                case INSTANT ->
                                        nanos ? Tag.INSTANT_NANOS : timed ? Tag.INSTANT : null;
                                case LOCAL_TIMESTAMP ->
                                        nanos
                                                ? Tag.LOCAL_TIMESTAMP_NANOS
                                                : timed ? Tag.LOCAL_TIMESTAMP : null;
                                default -> null;
                            };
                    case BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY ->
                            switch (kind) {
                                case NONE -> Tag.BINARY;
                                case TEXT -> Tag.STRING;
                                case DECIMAL -> Tag.DECIMAL16;
                                case UUID -> Tag.UUID;
                                default -> null;
                            };
                    case INT96 -> null;
                };
        if (tag == null) {
            throw UnreadableFile.refused(
                    "`%s` has a type that variants are not shredded to. Rewrite the file unshredded."
                            .formatted(String.join(".", column.path())));
        }
        return tag;
    }

    static void writeNull(ByteSink out) {
        Tag.NULL.writeTo(out);
    }

    void write(int row, ByteSink out) {
        if (vector instanceof BooleanVector booleans) {
            (booleans.get(row) ? Tag.TRUE : Tag.FALSE).writeTo(out);
        } else if (vector instanceof BytesVector bytes) {
            writeBytes(bytes.data(), bytes.start(row), bytes.length(row), out);
        } else {
            writeHeader(out);
            out.writeLittleEndian(bits(row), tag.width);
        }
    }

    private void writeHeader(ByteSink out) {
        tag.writeTo(out);
        if (annotation.kind() == Kind.DECIMAL) {
            out.write(annotation.scale());
        }
    }

    private long bits(int row) {
        if (vector instanceof IntVector ints) {
            return ints.get(row);
        } else if (vector instanceof LongVector longs) {
            return longs.get(row);
        } else if (vector instanceof FloatVector floats) {
            return Float.floatToRawIntBits(floats.get(row));
        }
        return Double.doubleToRawLongBits(((DoubleVector) vector).get(row));
    }

    private void writeBytes(byte[] data, int start, int length, ByteSink out) {
        if (tag == Tag.STRING && length <= MAX_SHORT_STRING) {
            out.write(length << 2 | SHORT_STRING);
        } else {
            writeHeader(out);
            if (tag.width == 0) {
                out.writeLittleEndian(length, Integer.BYTES);
            }
        }
        if (tag == Tag.DECIMAL16) {
            UnreadableFile.check(
                    length > 0 && length <= tag.width, "a shredded decimal has a wrong length");
            for (int i = 1; i <= tag.width; i++) {
                out.write(i <= length ? data[start + length - i] : data[start] >> 7);
            }
        } else {
            out.write(data, start, length);
        }
    }
}
