package io.deltaj.flink.sink.upsert;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Each key's last operation since a writer's flush, and the rows that it supersedes. Puts are
 * looked up in groups, since a single one would wait for memory most of its time.
 */
final class LastOperations implements Closeable {
    private static final long DELETED = -1;

    /** A value is {@link #DELETED}, or a row's ticket plus 1. */
    private final KeyTable table;

    private final LongList superseded;
    private final long[] highs = new long[KeyTable.PREFETCH_GROUP];
    private final long[] lows = new long[KeyTable.PREFETCH_GROUP];
    private final long[] tickets = new long[KeyTable.PREFETCH_GROUP];
    private int waiting;

    LastOperations(Path directory) throws IOException {
        this.table = new KeyTable(directory);
        this.superseded = new LongList(directory);
    }

    void put(long high, long low, long ticket) throws IOException {
        highs[waiting] = high;
        lows[waiting] = low;
        tickets[waiting++] = ticket;
        if (waiting == highs.length) {
            applyWaiting();
        }
    }

    /** Returns false if the key's last operation was a delete too. */
    boolean delete(long high, long low) throws IOException {
        applyWaiting();
        return apply(high, low, DELETED) != DELETED;
    }

    /** Returns the tickets of the rows that are not their key's last operation. */
    LongList supersededTickets() throws IOException {
        applyWaiting();
        return superseded;
    }

    private void applyWaiting() throws IOException {
        table.prefetch(highs, 0, waiting);
        for (int i = 0; i < waiting; i++) {
            apply(highs[i], lows[i], tickets[i] + 1);
        }
        waiting = 0;
    }

    private long apply(long high, long low, long operation) throws IOException {
        if (!table.hasRoomFor(1)) {
            table.rebuild(2 * table.size(), value -> value);
        }
        long previous = table.put(high, low, operation);
        if (previous > 0) {
            superseded.add(previous - 1);
        }
        return previous;
    }

    void clear() throws IOException {
        waiting = 0;
        table.clear();
        superseded.clear();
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
