package io.deltaj.parquet.read.convert;

import io.deltaj.common.Internal;

import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.TimeUnit;

/**
 * A primitive column's logical type, or the equivalent of its older converted type.
 *
 * @param size an integer's bits, a decimal's precision, or a time's digits after the second
 */
@Internal
public record Annotation(Kind kind, int size, int scale) {
    public static final int MILLIS = 3;
    public static final int MICROS = 6;
    public static final int NANOS = 9;

    /** The logical types that the reader tells apart. */
    public enum Kind {
        NONE,
        TEXT,
        SIGNED,
        UNSIGNED,
        DECIMAL,
        DATE,
        INSTANT,
        LOCAL_TIMESTAMP,
        TIME,
        UUID,
        ALWAYS_NULL,
        OTHER
    }

    private Annotation(Kind kind, int size) {
        this(kind, size, 0);
    }

    public static Annotation of(SchemaElement column) {
        if (column.isSetLogicalType() && column.logicalType.isSet()) {
            return of(column.logicalType);
        } else if (!column.isSetConverted_type()) {
            return new Annotation(column.isSetLogicalType() ? Kind.OTHER : Kind.NONE, 0);
        }
        return switch (column.converted_type) {
            case UTF8, ENUM, JSON -> new Annotation(Kind.TEXT, 0);
            case DECIMAL -> new Annotation(Kind.DECIMAL, column.precision, column.scale);
            case DATE -> new Annotation(Kind.DATE, 0);
            case TIMESTAMP_MILLIS -> new Annotation(Kind.INSTANT, MILLIS);
            case TIMESTAMP_MICROS -> new Annotation(Kind.INSTANT, MICROS);
            case TIME_MILLIS -> new Annotation(Kind.TIME, MILLIS);
            case TIME_MICROS -> new Annotation(Kind.TIME, MICROS);
            case INT_8 -> new Annotation(Kind.SIGNED, 8);
            case INT_16 -> new Annotation(Kind.SIGNED, 16);
            case INT_32 -> new Annotation(Kind.SIGNED, 32);
            case INT_64 -> new Annotation(Kind.SIGNED, 64);
            case UINT_8 -> new Annotation(Kind.UNSIGNED, 8);
            case UINT_16 -> new Annotation(Kind.UNSIGNED, 16);
            case UINT_32 -> new Annotation(Kind.UNSIGNED, 32);
            case UINT_64 -> new Annotation(Kind.UNSIGNED, 64);
            default -> new Annotation(Kind.OTHER, 0);
        };
    }

    private static Annotation of(LogicalType type) {
        return switch (type.getSetField()) {
            case STRING, ENUM, JSON -> new Annotation(Kind.TEXT, 0);
            case DECIMAL ->
                    new Annotation(
                            Kind.DECIMAL, type.getDECIMAL().precision, type.getDECIMAL().scale);
            case DATE -> new Annotation(Kind.DATE, 0);
            case TIMESTAMP ->
                    timed(
                            type.getTIMESTAMP().isAdjustedToUTC
                                    ? Kind.INSTANT
                                    : Kind.LOCAL_TIMESTAMP,
                            type.getTIMESTAMP().unit);
            case TIME -> timed(Kind.TIME, type.getTIME().unit);
            case INTEGER ->
                    new Annotation(
                            type.getINTEGER().isSigned ? Kind.SIGNED : Kind.UNSIGNED,
                            type.getINTEGER().bitWidth);
            case UUID -> new Annotation(Kind.UUID, 0);
            case UNKNOWN -> new Annotation(Kind.ALWAYS_NULL, 0);
            default -> new Annotation(Kind.OTHER, 0);
        };
    }

    private static Annotation timed(Kind kind, TimeUnit unit) {
        if (!unit.isSet()) {
            return new Annotation(Kind.OTHER, 0);
        } else if (unit.isSetMILLIS()) {
            return new Annotation(kind, MILLIS);
        }
        return new Annotation(kind, unit.isSetMICROS() ? MICROS : NANOS);
    }
}
