package io.deltaj.parquet.vector;

import io.deltaj.common.Internal;

/** Lists: append a row's elements to {@link #elements()} and then call {@link #endRow}. */
@Internal
public final class ListVector extends RepeatedVector {
    private final ColumnVector elements;

    public ListVector(ColumnVector elements) {
        super(elements);
        this.elements = elements;
    }

    public ColumnVector elements() {
        return elements;
    }
}
