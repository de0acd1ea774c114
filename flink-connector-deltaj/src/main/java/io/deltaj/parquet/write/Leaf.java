package io.deltaj.parquet.write;

import io.deltaj.parquet.FieldType;

import org.apache.parquet.format.Type;

import java.math.BigInteger;
import java.util.List;

/** A primitive column as it is stored. */
record Leaf(List<String> path, FieldType type, int maxDefinition, int maxRepetition) {

    Type physicalType() {
        if (type instanceof FieldType.Decimal decimal) {
            if (!decimal.fitsLong()) {
                return Type.FIXED_LEN_BYTE_ARRAY;
            }
            return decimal.precision() <= 9 ? Type.INT32 : Type.INT64;
        }
        return switch ((FieldType.Simple) type) {
            case BOOLEAN -> Type.BOOLEAN;
            case INT8, INT16, INT32, DATE -> Type.INT32;
            case INT64, TIMESTAMP, TIMESTAMP_NTZ -> Type.INT64;
            case FLOAT -> Type.FLOAT;
            case DOUBLE -> Type.DOUBLE;
            case STRING, BINARY -> Type.BYTE_ARRAY;
            case VARIANT, VOID -> throw new IllegalStateException(type + " is not a leaf.");
        };
    }

    /** Returns the bytes of one value, or 0 if they vary. */
    int width() {
        return switch (physicalType()) {
            case BOOLEAN -> 1;
            case INT32, FLOAT -> Integer.BYTES;
            case INT64, DOUBLE -> Long.BYTES;
            case FIXED_LEN_BYTE_ARRAY ->
                    BigInteger.TEN.pow(((FieldType.Decimal) type).precision()).bitLength() / 8 + 1;
            default -> 0;
        };
    }

    IllegalArgumentException tooLarge() {
        return new IllegalArgumentException(
                "A value of `" + String.join(".", path) + "` does not fit " + type + ".");
    }
}
