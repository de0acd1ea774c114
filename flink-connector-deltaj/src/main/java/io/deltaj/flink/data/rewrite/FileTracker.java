package io.deltaj.flink.data.rewrite;

import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Holds the live files of a table that pass a test, and keeps them up to date. */
@Internal
public final class FileTracker extends LiveFileView {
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
        files.forEach(file -> tracker.put(file.key().path(), file));
        tracker.known = snapshot;
        return tracker;
    }

    /** Catches up with the table, and returns the snapshot that the files now belong to. */
    public Snapshot update() {
        Snapshot latest = log.update().requireTable();
        Snapshot from = known;
        // If this fails halfway, the next call must list the snapshot.
        known = null;
        boolean continues =
                from != null
                        && from.getVersion() <= latest.getVersion()
                        && from.getMetadata().id().equals(latest.getMetadata().id());
        catchUp(log, from != null && continues ? from.getVersion() : NO_VERSION, latest);
        known = latest;
        return latest;
    }

    public Collection<AddFile> files() {
        return groups.stream().flatMap(held -> held.byPath().values().stream()).toList();
    }

    /** Returns the live file with the same path, whatever its deletion vector. */
    public @Nullable AddFile current(AddFile file) {
        return get(file.key().path());
    }

    @Override
    protected @Nullable AddFile get(String path) {
        for (Held held : groups) {
            AddFile file = held.byPath().get(path);
            if (file != null) {
                return file;
            }
        }
        return null;
    }

    @Override
    protected void remove(String path) {
        groups.forEach(held -> held.byPath().remove(path));
    }

    @Override
    protected void clear() {
        groups.forEach(held -> held.byPath().clear());
    }

    @Override
    protected void put(String path, AddFile file) {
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
