package io.deltaj.flink.sink.rowlevel;

import io.deltaj.flink.data.rewrite.FileTracker;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.log.stats.FileStats;

import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.ListIterator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Merges a statement's deletion vectors with those that others gave the same files after it read
 * them. Otherwise it would never win against steady upserts. The two must hide different rows: a
 * matched row that another writer replaced lives on in a file that the statement has not seen.
 */
final class ConcurrentDeletes {
    private final DeltaLog log;
    private final FileTracker tracker;

    /** Takes the files to which the statement gives a vector. */
    ConcurrentDeletes(DeltaLog log, List<AddFile> marked) {
        Set<String> paths = Set.copyOf(byPath(marked).keySet());
        this.log = log;
        this.tracker =
                new FileTracker(log, file -> paths.contains(file.key().path()), Integer.MAX_VALUE);
    }

    /**
     * Restates changes for the latest version. If that is newer than the one which the caller
     * commits on, its commit loses anyway.
     *
     * @return the paths of the files whose vectors were merged
     */
    Set<String> mergeInto(StatementEdits changes) throws IOException {
        tracker.update();
        Map<String, AddFile> latest = byPath(tracker.files());
        Map<String, AddFile> marked = byPath(changes.marked);
        Set<String> merged = new HashSet<>();
        try (DeletionVectorWriter vectors = new DeletionVectorWriter(log.storage(), log.root())) {
            for (ListIterator<AddFile> files = changes.replaced.listIterator(); files.hasNext(); ) {
                AddFile read = files.next();
                String path = read.key().path();
                AddFile ours = marked.get(path);
                AddFile theirs = latest.get(path);
                if (ours == null || theirs == null || theirs.key().equals(read.key())) {
                    continue;
                }
                DeletionVector both = union(read, ours, theirs).orElse(null);
                if (both == null) {
                    continue;
                }
                merged.add(path);
                files.set(read.withDeletionVector(theirs.deletionVector()));
                if (both.cardinality() == FileStats.numRecords(ours).orElseThrow()) {
                    marked.remove(path);
                } else {
                    marked.put(path, ours.withDeletionVector(vectors.write(both)));
                }
            }
            vectors.finish();
        }
        changes.marked.clear();
        changes.marked.addAll(marked.values());
        return merged;
    }

    /** Is empty if both hide one row, or if rows came back or were given other ids. */
    private Optional<DeletionVector> union(AddFile read, AddFile ours, AddFile theirs) {
        if (!Objects.equals(read.baseRowId(), theirs.baseRowId())
                || !Objects.equals(
                        read.defaultRowCommitVersion(), theirs.defaultRowCommitVersion())) {
            return Optional.empty();
        }
        DeletionVector before = vectorOf(read);
        DeletionVector both = vectorOf(theirs);
        if (!both.containsAll(before)) {
            return Optional.empty();
        }
        DeletionVector matched = vectorOf(ours);
        matched.removeAll(before);
        long ifDisjoint = both.cardinality() + matched.cardinality();
        both.addAll(matched);
        return both.cardinality() == ifDisjoint ? Optional.of(both) : Optional.empty();
    }

    private DeletionVector vectorOf(AddFile file) {
        return DeletionVectorReader.read(log.storage(), log.root(), file.deletionVector());
    }

    private static Map<String, AddFile> byPath(Iterable<AddFile> files) {
        Map<String, AddFile> byPath = new LinkedHashMap<>();
        files.forEach(file -> byPath.put(file.key().path(), file));
        return byPath;
    }
}
