package io.deltaj.flink.sink.upsert.commit;

import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.sink.upsert.hint.TableChange;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;

import org.jspecify.annotations.Nullable;

import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * The committer's view of the table: the live files with the deletion vectors that it has needed so
 * far, and the latest commits. Paths are decoded. After a method has failed, it must be dropped.
 */
final class CommittedFiles {
    private final DeltaLog log;
    private final Map<String, FileVersion> byPath = new LinkedHashMap<>();
    private final NavigableMap<Long, TableChange> recent = new TreeMap<>();
    private long version = -1;

    CommittedFiles(DeltaLog log) {
        this.log = log;
    }

    long version() {
        return version;
    }

    /** Catches up with a snapshot, and returns what that changed in this view. */
    List<TableChange> advance(Snapshot snapshot) {
        long from = version;
        version = snapshot.getVersion();
        List<TableChange> changes =
                changesAfter(from).orElseGet(() -> List.of(netChange(snapshot)));
        changes.forEach(this::apply);
        return changes;
    }

    /** Returns the commits from after a version up to this view's, if they can be had. */
    Optional<List<TableChange>> changesAfter(long from) {
        return TableChange.between(
                from,
                version,
                next ->
                        Optional.ofNullable(
                                recent.computeIfAbsent(
                                        next,
                                        absent -> TableChange.read(log, absent).orElse(null))));
    }

    /** Frees the commits up to a version. They are read again if they are needed. */
    void forgetChangesUpTo(long last) {
        recent.headMap(last, true).clear();
    }

    private void apply(TableChange change) {
        for (String path : change.removedPaths()) {
            byPath.computeIfPresent(path, (same, file) -> change.drops(file.entry()) ? null : file);
        }
        change.added().forEach(this::put);
    }

    private TableChange netChange(Snapshot snapshot) {
        Map<String, AddFile> entries = new HashMap<>();
        byPath.forEach((path, file) -> entries.put(path, file.entry()));
        return TableChange.upTo(log, snapshot, entries);
    }

    private void put(String path, AddFile entry) {
        FileVersion known = byPath.get(path);
        byPath.put(path, known == null ? new FileVersion(log, entry) : known.withEntry(entry));
    }

    /**
     * Takes a file as this committer has just committed it, so that its vector need not be read
     * back. The next {@link #advance} still reads that commit, for what was added to its entries.
     */
    void committed(FileVersion file) {
        byPath.put(file.entry().key().path(), file);
    }

    @Nullable FileVersion get(String path) {
        return byPath.get(path);
    }

    Set<String> paths() {
        return Collections.unmodifiableSet(byPath.keySet());
    }
}
