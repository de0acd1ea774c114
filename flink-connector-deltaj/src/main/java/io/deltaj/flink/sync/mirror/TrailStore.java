package io.deltaj.flink.sync.mirror;

import io.deltaj.common.Internal;
import io.deltaj.flink.options.TableRef;
import io.deltaj.flink.sync.alter.SyncProperties;
import io.deltaj.log.Snapshot;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Keeps the {@link TableTrail}s of one subtask's closed mirrors, so that a mirror may be closed
 * before its rows are committed. It is thread-safe.
 */
@Internal
public final class TrailStore implements Closeable {
    private static final long RING_BYTES = 256L << 20;
    private static final int KEYS = 1 << 17;
    private static final int MAX_TABLES = 10_000;

    private final RowRing ring;
    private final KeyPositions keys;

    /** By table id. The one that was closed longest ago comes first. */
    private final Map<String, TableTrail> closed = new LinkedHashMap<>();

    private boolean forgotAny;

    public TrailStore(Path temporaryDirectory) {
        this(temporaryDirectory, RING_BYTES, KEYS);
    }

    TrailStore(Path temporaryDirectory, long ringBytes, int keys) {
        this.keys = new KeyPositions(keys);
        this.ring = new RowRing(temporaryDirectory, ringBytes);
    }

    /**
     * Whether no closed mirror of this run has had the table. Those of earlier runs are committed.
     */
    synchronized boolean isNew(Snapshot table) {
        return !forgotAny && !closed.containsKey(table.getMetadata().id());
    }

    /** Returns the trail that a table's last mirror has left, or a new one. */
    synchronized TableTrail take(TableRef ref, Snapshot table) {
        TableTrail left = closed.remove(table.getMetadata().id());
        return left != null
                ? left
                : new TableTrail(
                        new RecentRows(ring, SyncProperties.latestRow(table).orElse(null)),
                        keys,
                        SyncProperties.keyWidenedAt(ref, table.getMetadata()).isPresent());
    }

    synchronized void leave(String tableId, TableTrail trail) {
        closed.put(tableId, trail);
        if (closed.size() > MAX_TABLES) {
            closed.remove(closed.keySet().iterator().next());
            forgotAny = true;
        }
    }

    @Override
    public void close() throws IOException {
        ring.close();
    }
}
