package io.deltaj.parquet.write;

import io.deltaj.parquet.ByteSink;
import io.deltaj.parquet.vector.BooleanVector;
import io.deltaj.parquet.vector.ColumnVector;

import org.apache.parquet.format.Encoding;
import org.jspecify.annotations.Nullable;

/** Booleans, one bit each. */
final class BooleanEncoder implements ValueEncoder {
    private final IntSink bits = new IntSink();

    @Override
    public void append(ColumnVector vector, Slots present) {
        boolean[] values = ((BooleanVector) vector).values();
        int at = bits.extend(present.count());
        int[] target = bits.values;
        for (int i = 0; i < present.count(); i++) {
            target[at + i] = values[present.row(i)] ? 1 : 0;
        }
    }

    @Override
    public boolean isPageFull() {
        return false;
    }

    @Override
    public Bounds takeBounds() {
        int ones = 0;
        for (int i = 0; i < bits.size; i++) {
            ones += bits.values[i];
        }
        return bits.size == 0 ? Bounds.NONE : new Bounds(ones == bits.size, ones > 0, 0);
    }

    @Override
    public Encoding drainTo(ByteSink page) {
        HybridEncoder.pack(bits.values, 0, bits.size, 1, page);
        bits.size = 0;
        return Encoding.PLAIN;
    }

    @Override
    public @Nullable Dictionary usedDictionary() {
        return null;
    }

    @Override
    public long encodedSize() {
        return bits.size / Byte.SIZE;
    }

    @Override
    public long memorySize() {
        return bits.memorySize();
    }

    @Override
    public long savedByCompression(Workspace workspace) {
        return 0;
    }

    @Override
    public void release() {
        bits.release();
    }
}
