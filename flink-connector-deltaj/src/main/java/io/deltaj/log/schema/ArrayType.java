package io.deltaj.log.schema;

import io.deltaj.common.Supported;

/** A sequence of elements of one type. */
@Supported
public record ArrayType(DataType elementType, boolean containsNull) implements DataType {
    @Override
    public String toString() {
        return "array<" + elementType + ">";
    }
}
