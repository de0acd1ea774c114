package io.deltaj.flink.sink.upsert;

import io.deltaj.flink.data.rewrite.LiveFileView;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;

import org.jspecify.annotations.Nullable;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/**
 * The net change from the indexed files to those of a snapshot, by path. Files that were added and
 * removed in between are left out: they may have been vacuumed already.
 */
final class SnapshotDiff extends LiveFileView {
    /** Beyond this many commits it is faster to list the snapshot's files. */
    private static final int MAX_COMMITS = 100;

    private final Map<String, IndexedFile> indexed;
    private final Map<String, AddFile> added = new LinkedHashMap<>();
    private final Set<String> removed = new HashSet<>();
    private final boolean changesData;

    /**
     * Compares the indexed files with a snapshot.
     *
     * @param version the indexed files are those of this version or of the next; -1 for a new index
     */
    SnapshotDiff(DeltaLog log, Map<String, IndexedFile> indexed, long version, Snapshot snapshot) {
        this.indexed = indexed;
        boolean replays = version >= 0 && snapshot.getVersion() - version <= MAX_COMMITS;
        this.changesData = catchUp(log, replays ? version : NO_VERSION, snapshot);
    }

    /** Returns the files that are new or have a new entry. */
    Map<String, AddFile> added() {
        return added;
    }

    Set<String> removed() {
        return removed;
    }

    /** Returns false if rows were at most moved between files. */
    boolean changesData() {
        return changesData;
    }

    @Override
    protected @Nullable AddFile get(String path) {
        IndexedFile file = indexed.get(path);
        return added.getOrDefault(path, file == null ? null : file.entry());
    }

    @Override
    protected void put(String path, AddFile file) {
        added.put(path, file);
        removed.remove(path);
    }

    @Override
    protected void remove(String path) {
        added.remove(path);
        removed.add(path);
    }

    @Override
    protected void clear() {
        added.clear();
        removed.addAll(indexed.keySet());
    }
}
