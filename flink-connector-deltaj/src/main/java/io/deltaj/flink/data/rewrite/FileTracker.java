package io.deltaj.flink.data.rewrite;

import io.deltaj.common.CloseableIterator;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.util.Collection;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Follows those live files of a table that pass a test. It scans a snapshot once, and from then on
 * reads only new commits, unless the log has lost them.
 */
@Internal
public final class FileTracker {
    private final DeltaLog log;
    private final Predicate<AddFile> wanted;
    private final int capacity;
    private final UnaryOperator<AddFile> kept;
    private final Map<String, AddFile> byPath = new LinkedHashMap<>();
    private @Nullable Snapshot known;

    /**
     * Keeps no statistics but row counts. Beyond its capacity it forgets the files that changed
     * longest ago.
     */
    public FileTracker(DeltaLog log, Predicate<AddFile> wanted, int capacity) {
        this(log, wanted, capacity, Bin::slim);
    }

    private FileTracker(
            DeltaLog log, Predicate<AddFile> wanted, int capacity, UnaryOperator<AddFile> kept) {
        this.log = log;
        this.wanted = wanted;
        this.capacity = capacity;
        this.kept = kept;
    }

    /** Follows some live files of a snapshot, and keeps all that the log says of them. */
    static FileTracker of(DeltaLog log, Snapshot snapshot, List<AddFile> files) {
        Set<String> paths = Bin.paths(files);
        FileTracker tracker =
                new FileTracker(
                        log,
                        file -> paths.contains(file.key().path()),
                        Integer.MAX_VALUE,
                        UnaryOperator.identity());
        files.forEach(tracker::add);
        tracker.known = snapshot;
        return tracker;
    }

    /** Catches up with the table, and returns the snapshot that the files now belong to. */
    public Snapshot update() {
        Snapshot latest = log.update().requireTable();
        Snapshot from = known;
        // If this fails halfway, the next call must not build on it.
        known = null;
        if (from == null || !follow(from, latest)) {
            byPath.clear();
            try (CloseableIterator<AddFile> files = latest.scan()) {
                files.forEachRemaining(this::add);
            }
        }
        known = latest;
        return latest;
    }

    public Collection<AddFile> files() {
        return List.copyOf(byPath.values());
    }

    /** Returns the live file with the same path, whatever its deletion vector. */
    @Nullable AddFile current(AddFile file) {
        return byPath.get(file.key().path());
    }

    private boolean follow(Snapshot from, Snapshot to) {
        if (to.getVersion() < from.getVersion()
                || !to.getMetadata().id().equals(from.getMetadata().id())) {
            return false;
        }
        for (long version = from.getVersion() + 1; version <= to.getVersion(); version++) {
            Optional<VersionLog> commit = log.readCommit(version);
            if (commit.isEmpty()) {
                return false;
            }
            try (CloseableIterator<Action> actions =
                    commit.get().actions(EnumSet.of(ActionKind.ADD, ActionKind.REMOVE))) {
                actions.forEachRemaining(this::apply);
            }
        }
        return true;
    }

    private void apply(Action action) {
        if (action instanceof AddFile file) {
            add(file);
        } else if (action instanceof RemoveFile removed) {
            // The add with the new vector may come before the remove with the old one.
            AddFile file = byPath.get(removed.key().path());
            if (file != null && file.key().equals(removed.key())) {
                byPath.remove(removed.key().path());
            }
        }
    }

    private void add(AddFile file) {
        String path = file.key().path();
        byPath.remove(path);
        if (wanted.test(file)) {
            byPath.put(path, kept.apply(file));
            if (byPath.size() > capacity) {
                byPath.remove(byPath.keySet().iterator().next());
            }
        }
    }
}
