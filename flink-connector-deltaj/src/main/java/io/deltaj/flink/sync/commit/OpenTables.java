package io.deltaj.flink.sync.commit;

import io.deltaj.catalog.TableName;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A bounded cache of the committers that are not in use.
 *
 * <p>Busy tables come in the same order at each checkpoint, so a full cache that always dropped its
 * oldest entry would never hit. It gives up only an entry that has missed a checkpoint.
 */
final class OpenTables implements Closeable {
    private final int capacity;
    private final Map<TableName, Kept> kept = new LinkedHashMap<>();
    private long round;

    private record Kept(MirrorCommitter committer, long round) {}

    OpenTables(int capacity) {
        this.capacity = capacity;
    }

    /** Starts the commits of a checkpoint. */
    synchronized void nextRound() {
        round++;
    }

    synchronized int size() {
        return kept.size();
    }

    /** Removes a table's committer, which the caller must close or {@link #put} back. */
    synchronized @Nullable MirrorCommitter take(TableName table) {
        Kept entry = kept.remove(table);
        return entry == null ? null : entry.committer();
    }

    /** Returns the committer that has no room, if any, for the caller to close. */
    synchronized @Nullable MirrorCommitter put(TableName table, MirrorCommitter committer) {
        kept.put(table, new Kept(committer, round));
        if (kept.size() <= capacity) {
            return null;
        }
        Map.Entry<TableName, Kept> oldest = kept.entrySet().iterator().next();
        return take(oldest.getValue().round() < round - 1 ? oldest.getKey() : table);
    }

    @Override
    public synchronized void close() throws IOException {
        List<MirrorCommitter> all = kept.values().stream().map(Kept::committer).toList();
        kept.clear();
        MirrorCommitter.closeAll(all);
    }
}
