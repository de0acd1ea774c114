package io.deltaj.log.schema;

import io.deltaj.common.Supported;

/** A decimal number of {@code precision} digits, {@code scale} of them after the point. */
@Supported
public record DecimalType(int precision, int scale) implements DataType {
    public static final int MAX_PRECISION = 38;

    public DecimalType {
        if (precision < 1 || precision > MAX_PRECISION || scale < 0 || scale > precision) {
            throw new IllegalArgumentException(
                    "There is no type decimal(%s,%s): precision is 1 to 38, scale 0 to precision."
                            .formatted(precision, scale));
        }
    }

    @Override
    public String toString() {
        return "decimal(" + precision + "," + scale + ")";
    }
}
