package io.deltaj.flink.data.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.type.FlinkValues;
import io.deltaj.flink.data.type.Variants;
import io.deltaj.log.expr.Values;
import io.deltaj.log.schema.DecimalType;
import io.deltaj.log.schema.VectorValues;
import io.deltaj.parquet.vector.BooleanVector;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.DoubleVector;
import io.deltaj.parquet.vector.FloatVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.ListVector;
import io.deltaj.parquet.vector.LongVector;
import io.deltaj.parquet.vector.MapVector;
import io.deltaj.parquet.vector.StructVector;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinarySection;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.variant.Variant;

/**
 * Appends one field of a row to a vector, and refuses what the column cannot hold. This is the
 * writer's inner loop: it is one final class with a switch, because subclasses would make each call
 * virtual.
 */
final class ValueCopier {
    private static final int WORD = 8;

    /** How a Flink value is copied into its vector. */
    enum Kind {
        /** The input lacks the field. */
        ABSENT,
        /** The column holds only nulls. */
        VOID,
        BOOLEAN,
        BYTE,
        SHORT,
        INT,
        LONG,
        INT_AS_LONG,
        FLOAT,
        DOUBLE,
        DECIMAL,
        TIMESTAMP,
        /** An interval, which Flink counts in milliseconds and Delta in microseconds. */
        MILLIS,
        STRING,
        BINARY,
        VARIANT,
        /** Any other widening, which boxes each value. */
        WIDENED,
        ROW,
        ARRAY,
        MAP
    }

    private final Kind kind;
    private final TargetColumn column;
    private final LogicalType input;
    private final ValueCopier[] children;
    private final RowCopier fields;
    private final ArrayAsRow elements = new ArrayAsRow();

    /** A timestamp's or decimal's precision, or a row's number of fields. */
    private final int width;

    private final long decimalLimit;

    /**
     * Takes the copiers of a row's fields with their positions, or of elements, keys and values.
     */
    ValueCopier(
            Kind kind,
            TargetColumn column,
            LogicalType input,
            int width,
            ValueCopier[] children,
            int[] positions) {
        this.kind = kind;
        this.column = column;
        this.input = input;
        this.width = width;
        this.children = children;
        this.fields = new RowCopier(children, positions);
        this.decimalLimit = kind == Kind.DECIMAL ? (long) Math.pow(10, width) : 0;
    }

    /** Returns about how many bytes were added. */
    int copy(RowData row, int position, ColumnVector target) {
        if (kind == Kind.ABSENT || row.isNullAt(position)) {
            return copyNull(target);
        }
        try {
            return copyValue(row, position, target);
        } catch (ClassCastException | ArithmeticException | IllegalArgumentException e) {
            throw doesNotFit(e);
        }
    }

    private int copyValue(RowData row, int position, ColumnVector target) {
        switch (kind) {
            case BOOLEAN -> ((BooleanVector) target).append(row.getBoolean(position));
            case BYTE -> ((IntVector) target).append(row.getByte(position));
            case SHORT -> ((IntVector) target).append(row.getShort(position));
            case INT -> ((IntVector) target).append(row.getInt(position));
            case LONG -> ((LongVector) target).append(row.getLong(position));
            case INT_AS_LONG -> ((LongVector) target).append(row.getInt(position));
            case FLOAT -> ((FloatVector) target).append(row.getFloat(position));
            case DOUBLE -> ((DoubleVector) target).append(row.getDouble(position));
            case TIMESTAMP ->
                    ((LongVector) target)
                            .append(FlinkValues.toMicros(row.getTimestamp(position, width)));
            case DECIMAL -> copyDecimal(row, position, target);
            case STRING -> {
                return copyString((BinaryStringData) row.getString(position), (BytesVector) target);
            }
            default -> {
                return copyUncommon(row, position, target);
            }
        }
        return WORD;
    }

    private int copyUncommon(RowData row, int position, ColumnVector target) {
        return switch (kind) {
            case BINARY -> copyBytes(row.getBinary(position), (BytesVector) target);
            case VARIANT -> copyVariant(row.getVariant(position), (StructVector) target);
            case ROW -> copyRow(row.getRow(position, width), (StructVector) target);
            case ARRAY -> copyArray(row.getArray(position), (ListVector) target);
            case MAP -> copyMap(row.getMap(position), (MapVector) target);
            case MILLIS -> {
                ((LongVector) target).append(Math.multiplyExact(row.getLong(position), 1000));
                yield WORD;
            }
            case WIDENED -> {
                Object value = FlinkValues.toDelta(row, position, input);
                VectorValues.append(target, column.type(), Values.cast(value, column.type()));
                yield 2 * WORD;
            }
            default ->
                    throw column.badRow(Reason.RANGE, "is of type void and takes only NULL")
                            .remedy("Write NULL, or give the column a type");
        };
    }

    private int copyNull(ColumnVector target) {
        if (!column.nullable()) {
            throw column.badRow(Reason.NOT_NULL, "is NOT NULL, and a row has null there")
                    .remedy("Filter such rows out, or give them a value");
        }
        target.appendNull();
        return WORD * (1 + children.length);
    }

    private void copyDecimal(RowData row, int position, ColumnVector target) {
        DecimalType type = (DecimalType) column.type();
        DecimalData value = row.getDecimal(position, width, type.scale());
        // A generic row can hold a decimal of any precision and scale, whatever its type says.
        if (target instanceof LongVector longs
                && value.isCompact()
                && value.scale() == type.scale()
                && value.toUnscaledLong() < decimalLimit
                && value.toUnscaledLong() > -decimalLimit) {
            longs.append(value.toUnscaledLong());
        } else {
            VectorValues.append(target, type, value.toBigDecimal());
        }
    }

    private int copyString(BinaryStringData text, BytesVector target) {
        BinarySection bytes = text.getBinarySection();
        if (bytes == null) {
            checkLength(text, text.getJavaObject().length());
            return copyBytes(text.getJavaObject().getBytes(UTF_8), target);
        }
        int length = bytes.getSizeInBytes();
        if (length == 0) {
            return copyEmpty(target);
        }
        checkLength(text, length);
        int start = target.appendBlank(length);
        BinarySegmentUtils.copyToBytes(
                bytes.getSegments(), bytes.getOffset(), target.data(), start, length);
        return WORD + length;
    }

    private void checkLength(BinaryStringData text, int upperBound) {
        if (upperBound > column.maxLength() && text.numChars() > column.maxLength()) {
            throw column.badRow(
                            Reason.LENGTH,
                            "takes at most %s characters, and a row has %s"
                                    .formatted(column.maxLength(), text.numChars()))
                    .remedy("Shorten the value");
        }
    }

    private int copyBytes(byte[] bytes, BytesVector target) {
        if (bytes.length == 0) {
            return copyEmpty(target);
        }
        target.append(bytes);
        return WORD + bytes.length;
    }

    private int copyEmpty(BytesVector target) {
        if (!column.partition()) {
            target.appendBlank(0);
        } else if (column.nullable()) {
            target.appendNull();
        } else {
            throw column.badRow(
                            Reason.NOT_NULL,
                            "is NOT NULL, and a row has an empty value there, which Delta reads as null in a partition column")
                    .remedy("Give such rows another value");
        }
        return WORD;
    }

    private static int copyVariant(Variant variant, StructVector target) {
        byte[] metadata = Variants.metadata(variant);
        byte[] value;
        try {
            value = Variants.value(variant);
        } catch (IndexOutOfBoundsException e) {
            throw new IllegalArgumentException("A variant value is damaged.", e);
        }
        ((BytesVector) target.child(0)).append(metadata);
        ((BytesVector) target.child(1)).append(value);
        target.endRow();
        return 2 * WORD + metadata.length + value.length;
    }

    private int copyRow(RowData row, StructVector target) {
        int bytes = fields.copy(row, target);
        target.endRow();
        return bytes;
    }

    private int copyArray(ArrayData array, ListVector target) {
        int bytes = copyElements(array, children[0], target.elements());
        target.endRow();
        return WORD + bytes;
    }

    private int copyMap(MapData map, MapVector target) {
        int bytes =
                copyElements(map.keyArray(), children[0], target.keys())
                        + copyElements(map.valueArray(), children[1], target.values());
        target.endRow();
        return WORD + bytes;
    }

    private int copyElements(ArrayData array, ValueCopier copier, ColumnVector target) {
        elements.pointTo(array);
        int bytes = 0;
        for (int i = 0, size = array.size(); i < size; i++) {
            bytes += copier.copy(elements, i, target);
        }
        return bytes;
    }

    private DeltaException doesNotFit(RuntimeException cause) {
        String predicate =
                "is %s, and a row's value does not fit it (%s)"
                        .formatted(column.type(), cause.getMessage());
        // A value of the wrong Java class is a fault in the job, not a bad row.
        TableError<? extends DeltaException> problem =
                cause instanceof ClassCastException
                        ? column.error(predicate)
                        : column.badRow(Reason.RANGE, predicate);
        DeltaException error =
                problem.remedy("Give it a value of the declared type %s", input.asSummaryString());
        error.addSuppressed(cause);
        return error;
    }
}
