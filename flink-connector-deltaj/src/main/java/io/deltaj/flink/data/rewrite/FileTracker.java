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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Holds the live files of a table that pass a test. To keep them up to date it replays the new
 * commits, and lists the snapshot if it cannot.
 */
@Internal
public final class FileTracker {
    private final DeltaLog log;
    private final UnaryOperator<AddFile> kept;
    private final Consumer<String> listener;
    private final List<Held> groups;
    private @Nullable Snapshot known;

    /**
     * Files that pass a test. When there are more than {@code capacity}, those that changed longest
     * ago are forgotten.
     */
    public record Group(Predicate<AddFile> wanted, int capacity) {}

    private record Held(Group group, Map<String, AddFile> byPath) {}

    /** Tracks one {@link Group}, and keeps only the row count of each file's statistics. */
    public FileTracker(DeltaLog log, Predicate<AddFile> wanted, int capacity) {
        this(log, List.of(new Group(wanted, capacity)), path -> {});
    }

    /**
     * Puts each file in the first group that wants it.
     *
     * @param listener gets the decoded path of every file that is listed or added, wanted or not
     */
    public FileTracker(DeltaLog log, List<Group> groups, Consumer<String> listener) {
        this(log, groups, listener, Bin::slim);
    }

    private FileTracker(
            DeltaLog log,
            List<Group> groups,
            Consumer<String> listener,
            UnaryOperator<AddFile> kept) {
        this.log = log;
        this.groups = groups.stream().map(group -> new Held(group, new LinkedHashMap<>())).toList();
        this.listener = listener;
        this.kept = kept;
    }

    /** Tracks the given live files of a snapshot, and keeps their whole entries. */
    static FileTracker of(DeltaLog log, Snapshot snapshot, List<AddFile> files) {
        Set<String> paths = Bin.paths(files);
        FileTracker tracker =
                new FileTracker(
                        log,
                        List.of(
                                new Group(
                                        file -> paths.contains(file.key().path()),
                                        Integer.MAX_VALUE)),
                        path -> {},
                        UnaryOperator.identity());
        files.forEach(tracker::put);
        tracker.known = snapshot;
        return tracker;
    }

    /** Catches up with the table, and returns the snapshot that the files now belong to. */
    public Snapshot update() {
        Snapshot latest = log.update().requireTable();
        Snapshot from = known;
        // If this fails halfway, the next call must list the snapshot.
        known = null;
        boolean caughtUp =
                from != null
                        && from.getVersion() <= latest.getVersion()
                        && from.getMetadata().id().equals(latest.getMetadata().id())
                        && replay(from.getVersion(), latest.getVersion());
        if (!caughtUp) {
            list(latest);
        }
        known = latest;
        return latest;
    }

    /** Returns false if log cleanup has deleted one of the commits. */
    private boolean replay(long from, long to) {
        for (long version = from + 1; version <= to; version++) {
            Optional<VersionLog> commit = log.readCommit(version);
            if (commit.isEmpty()) {
                return false;
            }
            try (CloseableIterator<Action> actions =
                    commit.get().actions(ActionKind.ADDS_AND_REMOVES)) {
                actions.forEachRemaining(this::apply);
            }
        }
        return true;
    }

    private void apply(Action action) {
        if (action instanceof AddFile add) {
            put(add);
        } else if (action instanceof RemoveFile remove) {
            // The add with a new vector may come before the remove with the old one.
            AddFile live = get(remove.key().path());
            if (live != null && live.key().equals(remove.key())) {
                remove(remove.key().path());
            }
        }
    }

    private void list(Snapshot snapshot) {
        groups.forEach(held -> held.byPath().clear());
        try (CloseableIterator<AddFile> files = snapshot.scan()) {
            files.forEachRemaining(this::put);
        }
    }

    public Collection<AddFile> files() {
        return groups.stream().flatMap(held -> held.byPath().values().stream()).toList();
    }

    /** Returns the live file with the same path, whatever its deletion vector. */
    public @Nullable AddFile current(AddFile file) {
        return get(file.key().path());
    }

    private @Nullable AddFile get(String path) {
        for (Held held : groups) {
            AddFile file = held.byPath().get(path);
            if (file != null) {
                return file;
            }
        }
        return null;
    }

    private void remove(String path) {
        groups.forEach(held -> held.byPath().remove(path));
    }

    private void put(AddFile file) {
        String path = file.key().path();
        listener.accept(path);
        // Removing it first moves the path to the end of the eviction order.
        remove(path);
        for (Held held : groups) {
            if (held.group().wanted().test(file)) {
                Map<String, AddFile> byPath = held.byPath();
                byPath.put(path, kept.apply(file));
                if (byPath.size() > held.group().capacity()) {
                    byPath.remove(byPath.keySet().iterator().next());
                }
                return;
            }
        }
    }
}
