package io.deltaj.flink.data.sort;

import io.deltaj.parquet.Field;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.vector.LongVector;

import org.apache.flink.annotation.Internal;

import java.util.List;

/** Rows, and the sort key of each. */
@Internal
public record KeyedBatch(ColumnBatch rows, LongVector keys) {

    static KeyedBatch empty(List<Field> fields) {
        return new KeyedBatch(ColumnBatch.of(fields), new LongVector());
    }

    public int size() {
        return keys.size();
    }

    /** Returns the first row after {@code from} that has another key, or the size. */
    public int endOfKey(int from) {
        int end = from + 1;
        while (end < size() && keys.get(end) == keys.get(from)) {
            end++;
        }
        return end;
    }

    void reset() {
        rows.reset();
        keys.reset();
    }

    long memorySize() {
        return rows.memorySize() + keys.memorySize();
    }
}
