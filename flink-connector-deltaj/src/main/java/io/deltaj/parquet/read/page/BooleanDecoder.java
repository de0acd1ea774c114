package io.deltaj.parquet.read.page;

import io.deltaj.parquet.vector.BooleanVector;
import io.deltaj.parquet.vector.ColumnVector;

/** Booleans, which are stored as bits whether they are plain or in runs. */
record BooleanDecoder(HybridDecoder decoder) implements ValueDecoder {
    @Override
    public void read(ColumnVector into, int count) {
        int[] bits = new int[count];
        decoder.read(bits, 0, count, 0);
        int at = into.size();
        boolean[] values = ((BooleanVector) into).extend(count);
        for (int i = 0; i < count; i++) {
            values[at + i] = bits[i] != 0;
        }
    }

    @Override
    public void skip(int count) {
        decoder.skip(count, 0);
    }
}
