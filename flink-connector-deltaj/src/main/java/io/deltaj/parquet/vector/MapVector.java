package io.deltaj.parquet.vector;

import io.deltaj.common.Internal;

/** Maps: append a row's keys and values, equally many, and then call {@link #endRow}. */
@Internal
public final class MapVector extends RepeatedVector {
    private final ColumnVector keys;
    private final ColumnVector values;

    public MapVector(ColumnVector keys, ColumnVector values) {
        super(keys, values);
        this.keys = keys;
        this.values = values;
    }

    public ColumnVector keys() {
        return keys;
    }

    public ColumnVector values() {
        return values;
    }
}
