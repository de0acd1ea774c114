package io.deltaj.log.schema;

import io.deltaj.common.Supported;

/** Pairs of key and value. A key is never null. */
@Supported
public record MapType(DataType keyType, DataType valueType, boolean valueContainsNull)
        implements DataType {
    @Override
    public String toString() {
        return "map<" + keyType + "," + valueType + ">";
    }
}
