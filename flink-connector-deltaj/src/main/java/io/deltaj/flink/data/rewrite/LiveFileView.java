package io.deltaj.flink.data.rewrite;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;

import org.jspecify.annotations.Nullable;

import java.util.EnumSet;
import java.util.Optional;

/**
 * A view of a table's live files, by decoded path, that can be brought to a later version. It
 * replays the commits in between, and lists the snapshot if it cannot. A subclass stores the files.
 */
@Internal
public abstract class LiveFileView {
    /** In place of a version: the view's files belong to none, so the snapshot must be listed. */
    protected static final long NO_VERSION = -1;

    /** Returns the live file with this path, whatever its deletion vector. */
    protected abstract @Nullable AddFile get(String path);

    /** Adds a file, or replaces the entry that has its path. */
    protected abstract void put(String path, AddFile file);

    protected abstract void remove(String path);

    /** Removes all files, before those of a snapshot are listed. */
    protected abstract void clear();

    /**
     * Brings the view from a version to a snapshot of the same table that is no older.
     *
     * @return false if the commits in between at most moved rows between files
     */
    protected final boolean catchUp(DeltaLog log, long from, Snapshot to) {
        if (from == NO_VERSION) {
            return list(to);
        }
        boolean changesData = false;
        for (long version = from + 1; version <= to.getVersion(); version++) {
            Optional<VersionLog> commit = log.readCommit(version);
            if (commit.isEmpty()) {
                return list(to);
            }
            changesData |= replay(commit.get());
        }
        return changesData;
    }

    private boolean replay(VersionLog commit) {
        boolean changesData = false;
        try (CloseableIterator<Action> actions =
                commit.actions(EnumSet.of(ActionKind.ADD, ActionKind.REMOVE))) {
            while (actions.hasNext()) {
                Action action = actions.next();
                if (action instanceof AddFile add) {
                    changesData |= add.dataChange();
                    put(add.key().path(), add);
                } else if (action instanceof RemoveFile remove) {
                    changesData |= remove.dataChange();
                    // The add with a new vector may come before the remove with the old one.
                    AddFile live = get(remove.key().path());
                    if (live != null && live.key().equals(remove.key())) {
                        remove(remove.key().path());
                    }
                }
            }
        }
        return changesData;
    }

    /** Returns true, because a listing cannot tell how the files came about. */
    private boolean list(Snapshot snapshot) {
        clear();
        try (CloseableIterator<AddFile> files = snapshot.scan()) {
            files.forEachRemaining(file -> put(file.key().path(), file));
        }
        return true;
    }
}
