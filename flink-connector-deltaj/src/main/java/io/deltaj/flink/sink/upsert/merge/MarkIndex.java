package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.OrderEncoder;
import io.deltaj.flink.data.mark.DeleteMark;
import io.deltaj.flink.data.mark.MarkFile;
import io.deltaj.flink.data.mark.MarkList;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.keys.RecordStore;
import io.deltaj.log.DeltaLog;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The greatest remembered delete of each key in a range. It is a cache of {@link MarkFile}s, kept
 * off the heap. After a method has failed, it must be closed.
 */
@Internal
public final class MarkIndex implements Closeable {
    private static final int HEAP_BYTES = 1 << 20;

    /** Expired and outdated marks stay until there are this many more than live ones. */
    private static final int SLACK = 100_000;

    private final DeltaLog log;
    private final String scope;
    private final HashRange range;

    /** A record is a mark's time of expiry, and then its order value. */
    private final RecordStore records;

    private final LongHashTable byKey;
    private final Set<String> loaded = new HashSet<>();
    private long since = -1;
    private long count;
    private long now;

    public MarkIndex(DeltaLog log, String scope, HashRange range, Path directory)
            throws IOException {
        this.log = log;
        this.scope = scope;
        this.range = range;
        this.records = new RecordStore(directory, () -> HEAP_BYTES);
        this.byKey = new LongHashTable(directory);
    }

    public boolean serves(String wantedScope, HashRange keys) {
        return scope.equals(wantedScope) && range.covers(keys);
    }

    /**
     * Catches up with a list.
     *
     * @param pending the caller's own files that the list does not have yet
     */
    public MarkIndex advance(MarkList list, Collection<MarkFile> pending) throws IOException {
        now = System.currentTimeMillis();
        List<MarkFile> files = list.select(scope, range, now);
        long live =
                Stream.concat(files.stream(), pending.stream()).mapToLong(MarkFile::count).sum();
        Set<String> paths =
                Stream.concat(files.stream(), pending.stream())
                        .map(MarkFile::path)
                        .collect(Collectors.toSet());
        // A list may have begun with a pending file, and ended, since the last call.
        boolean ended = list.files().isEmpty() && !paths.containsAll(loaded);
        if (list.since() != since || ended || count > 2 * live + SLACK) {
            records.close();
            byKey.clear();
            loaded.clear();
            count = 0;
            since = list.since();
        }
        for (MarkFile file : files) {
            load(file);
        }
        for (MarkFile file : pending) {
            try {
                load(file);
            } catch (NoSuchFileException mergedSinceItsCommit) {
                // The committer checks the keys against the merged file, as against another job's.
            }
        }
        loaded.retainAll(paths);
        return this;
    }

    private void load(MarkFile file) throws IOException {
        if (!loaded.contains(file.path())) {
            file.forEach(log, this::add);
            loaded.add(file.path());
        }
    }

    private void add(DeleteMark mark) throws IOException {
        if (mark.expires() <= now || !range.contains(mark.routingHash())) {
            return;
        }
        byte[] known = orderOf(mark.high(), mark.low());
        if (known == null || OrderEncoder.compare(mark.order(), known) > 0) {
            long address = records.append(Long.BYTES + mark.order().length);
            records.segment(address).putLong(RecordStore.offset(address), mark.expires());
            records.segment(address).put(RecordStore.offset(address) + Long.BYTES, mark.order());
            byKey.reserve(1);
            byKey.put(mark.high(), mark.low(), address);
            count++;
        }
    }

    public boolean isEmpty() {
        return count == 0;
    }

    /**
     * Returns the order value of a key's delete, by the key's {@linkplain DeleteMark#hasher hash}.
     */
    public byte @Nullable [] orderOf(long high, long low) {
        long address = byKey.get(high, low);
        if (address == LongHashTable.ABSENT
                || records.segment(address).getLong(RecordStore.offset(address)) <= now) {
            return null;
        }
        byte[] order = new byte[records.size(address) - Long.BYTES];
        records.segment(address).get(RecordStore.offset(address) + Long.BYTES, order);
        return order;
    }

    @Override
    public void close() throws IOException {
        try (records) {
            byKey.close();
        }
    }
}
