package io.deltaj.flink.sink.upsert.hint;

import io.deltaj.common.Internal;
import io.deltaj.log.dv.DeletionVector;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Builds a {@link RowSet} from rows in random order. It adds them many at a time, which is several
 * times as fast as one by one.
 */
@Internal
public final class RowCollector {
    private static final int MAX_BUFFERED = 1 << 18;

    private final RowSet rows = new RowSet();
    private final Map<String, Buffer> buffers = new LinkedHashMap<>();
    private int buffered;

    private static final class Buffer {
        int[] rows = new int[4];
        int size;
    }

    /** Takes a position below 2 to the 32nd. */
    public void add(String path, long row) {
        Buffer buffer = buffers.computeIfAbsent(path, absent -> new Buffer());
        if (buffer.size == buffer.rows.length) {
            buffer.rows = Arrays.copyOf(buffer.rows, 2 * buffer.size);
        }
        buffer.rows[buffer.size++] = (int) row;
        if (++buffered == MAX_BUFFERED) {
            drain();
        }
    }

    /** Returns the rows so far. It is always the same set. */
    public RowSet rows() {
        drain();
        return rows;
    }

    private void drain() {
        buffers.forEach(
                (path, buffer) ->
                        rows.addAll(
                                path,
                                DeletionVector.ofUnsigned(
                                        Arrays.copyOf(buffer.rows, buffer.size))));
        buffers.clear();
        buffered = 0;
    }
}
