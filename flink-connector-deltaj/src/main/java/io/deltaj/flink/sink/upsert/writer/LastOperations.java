package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.data.key.KeyRanges;
import io.deltaj.flink.data.write.FlushOutput;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.keys.LongList;
import io.deltaj.flink.sink.upsert.keys.RowAddress;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Each key's last operation since a writer's flush, and the rows that were superseded. Puts are
 * buffered and looked up in groups, so that their cache misses overlap.
 */
final class LastOperations implements Closeable {
    /** Stands for no operation. */
    static final long NONE = -1;

    private static final long DELETED = -1;

    /** A value is {@link #DELETED}, or a row handle plus 1. */
    private final LongHashTable table;

    private final LongList superseded;
    private final long[] highs = new long[LongHashTable.PREFETCH_GROUP];
    private final long[] lows = new long[LongHashTable.PREFETCH_GROUP];
    private final long[] rowHandles = new long[LongHashTable.PREFETCH_GROUP];
    private int buffered;

    LastOperations(Path directory) throws IOException {
        this.table = new LongHashTable(directory);
        this.superseded = new LongList(directory);
    }

    void put(long high, long low, long rowHandle) throws IOException {
        highs[buffered] = high;
        lows[buffered] = low;
        rowHandles[buffered++] = rowHandle;
        if (buffered == highs.length) {
            applyBuffered();
        }
    }

    /** Returns false if the key's last operation was a delete too. */
    boolean delete(long high, long low) throws IOException {
        applyBuffered();
        return apply(high, low, DELETED) != DELETED;
    }

    /** Returns the handle of a key's last row, or {@link #NONE}, or less if it was deleted. */
    long get(long high, long low) throws IOException {
        applyBuffered();
        return table.get(high, low) - 1;
    }

    /** Returns the handles of the rows that a later operation on their key superseded. */
    LongList supersededRows() throws IOException {
        applyBuffered();
        return superseded;
    }

    /** Returns the keys with their rows in the flushed files. Only {@link #clear} may follow. */
    ChangedKeys toChangedKeys(FlushOutput written, KeyRanges ranges) throws IOException {
        applyBuffered();
        List<String> files = new ArrayList<>(List.of(ChangedKeys.NO_FILE, ChangedKeys.NO_FILE));
        int firstFile = files.size();
        written.files().forEach(file -> files.add(file.key().path()));
        table.replaceAll(
                value ->
                        value == DELETED
                                ? RowAddress.of(firstFile - 1, 0)
                                : RowAddress.of(
                                        firstFile + written.fileIndex(value - 1),
                                        written.rowIndex(value - 1)));
        return new ChangedKeys(table, files, ranges);
    }

    private void applyBuffered() throws IOException {
        table.prefetch(highs, 0, buffered);
        for (int i = 0; i < buffered; i++) {
            apply(highs[i], lows[i], rowHandles[i] + 1);
        }
        buffered = 0;
    }

    private long apply(long high, long low, long operation) throws IOException {
        table.reserve(1);
        long previous = table.put(high, low, operation);
        if (previous > 0) {
            superseded.add(previous - 1);
        }
        return previous;
    }

    void clear() throws IOException {
        buffered = 0;
        table.clear();
        superseded.clear();
    }

    /** Gives back the memory of the last flush. It must be empty. */
    void shrink() throws IOException {
        table.clear();
        superseded.shrink();
    }

    long heapBytes() {
        return table.heapBytes() + superseded.heapBytes();
    }

    @Override
    public void close() throws IOException {
        try (table) {
            superseded.close();
        }
    }
}
