package io.deltaj.flink.sink.upsert;

import io.deltaj.common.CloseableIterator;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The net change from the indexed files to those of a snapshot, by path. Files that came and went
 * in between are left out: they may have been vacuumed already.
 */
final class FileDifference {
    /** Beyond this many commits it is faster to list the snapshot's files. */
    private static final int MAX_COMMITS = 100;

    private final Map<String, IndexedFile> known;
    private final Map<String, AddFile> added = new LinkedHashMap<>();
    private final Set<String> removed = new HashSet<>();
    private boolean changesData;

    private FileDifference(Map<String, IndexedFile> known) {
        this.known = known;
    }

    /**
     * Compares files with a snapshot.
     *
     * @param version the files are those of this version or of the next; -1 if they are of none
     */
    static FileDifference of(
            DeltaLog log, Map<String, IndexedFile> known, long version, Snapshot snapshot) {
        FileDifference difference = new FileDifference(known);
        if (version < 0 || snapshot.getVersion() - version > MAX_COMMITS) {
            return difference.compare(snapshot);
        }
        for (long next = version + 1; next <= snapshot.getVersion(); next++) {
            Optional<VersionLog> commit = log.readCommit(next);
            if (commit.isEmpty()) {
                return new FileDifference(known).compare(snapshot);
            }
            try (CloseableIterator<Action> actions = commit.get().actions()) {
                actions.forEachRemaining(difference::apply);
            }
        }
        return difference;
    }

    /** Returns the files that are new or have a new entry. */
    Map<String, AddFile> added() {
        return added;
    }

    Set<String> removed() {
        return removed;
    }

    /** Is false if rows were at most rearranged. */
    boolean changesData() {
        return changesData;
    }

    private void apply(Action action) {
        if (action instanceof AddFile add) {
            changesData |= add.dataChange();
            added.put(add.key().path(), add);
            removed.remove(add.key().path());
        } else if (action instanceof RemoveFile remove) {
            changesData |= remove.dataChange();
            String path = remove.key().path();
            IndexedFile file = known.get(path);
            AddFile current = added.getOrDefault(path, file == null ? null : file.add());
            // The add with a new vector may come before the remove with the old one.
            if (current != null && current.key().equals(remove.key())) {
                added.remove(path);
                removed.add(path);
            }
        }
    }

    private FileDifference compare(Snapshot snapshot) {
        changesData = true;
        removed.addAll(known.keySet());
        try (CloseableIterator<AddFile> files = snapshot.scan()) {
            files.forEachRemaining(this::apply);
        }
        return this;
    }
}
