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
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Holds the live files of a table that pass a test, and keeps them up to date. */
@Internal
public final class FileTracker extends LiveFileView {
    private final DeltaLog log;
    private final Predicate<AddFile> wanted;
    private final int capacity;
    private final UnaryOperator<AddFile> kept;
    private final Map<String, AddFile> byPath = new LinkedHashMap<>();
    private @Nullable Snapshot known;

    /**
     * Keeps only the row count of each file's statistics. When it holds more than {@code capacity}
     * files, it forgets those that changed longest ago.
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

    /** Tracks the given live files of a snapshot, and keeps their whole entries. */
    static FileTracker of(DeltaLog log, Snapshot snapshot, List<AddFile> files) {
        Set<String> paths = Bin.paths(files);
        FileTracker tracker =
                new FileTracker(
                        log,
                        file -> paths.contains(file.key().path()),
                        Integer.MAX_VALUE,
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
        return List.copyOf(byPath.values());
    }

    /** Returns the live file with the same path, whatever its deletion vector. */
    public @Nullable AddFile current(AddFile file) {
        return get(file.key().path());
    }

    @Override
    protected @Nullable AddFile get(String path) {
        return byPath.get(path);
    }

    @Override
    protected void remove(String path) {
        byPath.remove(path);
    }

    @Override
    protected void clear() {
        byPath.clear();
    }

    @Override
    protected void put(String path, AddFile file) {
        // Removing it first moves the path to the end of the eviction order.
        byPath.remove(path);
        if (wanted.test(file)) {
            byPath.put(path, kept.apply(file));
            if (byPath.size() > capacity) {
                byPath.remove(byPath.keySet().iterator().next());
            }
        }
    }
}
