package io.deltaj.flink.sync.writer;

import io.deltaj.catalog.TableName;
import io.deltaj.flink.sync.event.SourceTable;
import io.deltaj.flink.sync.spec.SyncSpec;

import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongSupplier;

/** Finds a source table's lane, and closes the lanes that are idle or too many. */
final class OpenLanes implements Closeable {
    static final Duration MAX_IDLE_TIME = Duration.ofMinutes(5);

    private final SyncSpec spec;
    private final Function<TableName, TableLane> lanes;
    private final LongSupplier nanoClock;
    private final Map<@Nullable SourceTable, Entry> bySource = new HashMap<>();
    private final Map<TableName, Entry> byTarget = new HashMap<>();

    /** The one that was flushed longest ago comes first. */
    private final Map<TableLane, Entry> byAge = new LinkedHashMap<>();

    private volatile int size;

    private static final class Entry {
        private final TableName key;
        private final TableLane lane;
        private final List<@Nullable SourceTable> sources = new ArrayList<>(1);
        private long usedAt;

        Entry(TableName key, TableLane lane) {
            this.key = key;
            this.lane = lane;
        }
    }

    OpenLanes(SyncSpec spec, Function<TableName, TableLane> lanes, LongSupplier nanoClock) {
        this.spec = spec;
        this.lanes = lanes;
        this.nanoClock = nanoClock;
    }

    TableLane laneOf(@Nullable SourceTable source) {
        Entry known = bySource.get(source);
        return known == null ? open(source) : known.lane;
    }

    /** A metastore ignores letter case, so there all spellings must share one lane. */
    private TableLane open(@Nullable SourceTable source) {
        TableName name = spec.names().targetOf(source);
        Entry entry =
                byTarget.computeIfAbsent(
                        spec.directory().metastore().namesAreFolders() ? name : name.folded(),
                        key -> new Entry(key, lanes.apply(name)));
        entry.sources.add(source);
        bySource.put(source, entry);
        byAge.put(entry.lane, entry);
        size = byAge.size();
        return entry.lane;
    }

    /** Takes note that a lane's events were flushed. */
    void used(TableLane lane) {
        Entry entry = byAge.remove(lane);
        if (entry != null) {
            entry.usedAt = nanoClock.getAsLong();
            byAge.put(lane, entry);
        }
    }

    /** Returns the lanes, with the one that was flushed longest ago first. */
    Collection<TableLane> oldestFirst() {
        return byAge.keySet();
    }

    /**
     * Closes the lanes beyond a number, and the idle ones, as far as they allow it.
     *
     * @param surplusBytes how much of their caches must go too
     */
    void evict(long limit, long surplusBytes) throws IOException {
        long now = nanoClock.getAsLong();
        long freed = 0;
        List<Entry> evicted = new ArrayList<>();
        for (Entry entry : byAge.values()) {
            if (entry.lane.mayBeEvicted()) {
                boolean fits = byAge.size() - evicted.size() <= limit && freed >= surplusBytes;
                if (fits && now - entry.usedAt < MAX_IDLE_TIME.toNanos()) {
                    break;
                }
                freed += entry.lane.cachedBytes();
                evicted.add(entry);
            }
        }
        close(evicted);
    }

    private void close(List<Entry> entries) throws IOException {
        for (Entry entry : entries) {
            entry.sources.forEach(bySource::remove);
            byTarget.remove(entry.key);
            byAge.remove(entry.lane);
        }
        size = byAge.size();
        try {
            IOUtils.closeAll(entries.stream().map(entry -> entry.lane).toList());
        } catch (Exception e) {
            ExceptionUtils.rethrowIOException(e);
        }
    }

    /** Any thread may ask. */
    int size() {
        return size;
    }

    @Override
    public void close() throws IOException {
        close(List.copyOf(byAge.values()));
    }
}
