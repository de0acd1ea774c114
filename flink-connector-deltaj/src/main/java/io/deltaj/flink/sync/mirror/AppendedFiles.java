package io.deltaj.flink.sync.mirror;

import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/**
 * Knows which files a table without a key will have, so that the writer can refuse a key that the
 * committer would refuse.
 */
final class AppendedFiles {
    /** Older flushes are taken for committed. An append leaves no receipt that would tell. */
    private static final int REMEMBERED_FLUSHES = 8;

    private final Deque<Appended> recent = new ArrayDeque<>();

    private record Appended(long tableVersion, List<AddFile> files) {}

    void add(Flush flush) {
        if (recent.size() == REMEMBERED_FLUSHES) {
            recent.remove();
        }
        recent.add(new Appended(flush.tableVersion(), flush.result().files()));
    }

    void clear() {
        recent.clear();
    }

    /** Returns the files that no commit up to a version has added. */
    List<AddFile> missingAt(DeltaLog log, long version) {
        List<AddFile> missing = new ArrayList<>();
        recent.forEach(flush -> missing.addAll(flush.files()));
        long first = recent.isEmpty() ? version : recent.element().tableVersion();
        for (long next = first + 1; next <= version && !missing.isEmpty(); next++) {
            Optional<VersionLog> commit = log.readCommit(next);
            if (commit.isEmpty()) {
                // No commit waits for as long as the log is kept.
                return List.of();
            }
            for (Action action : commit.get().getActions()) {
                if (action instanceof AddFile added) {
                    missing.removeIf(file -> file.path().equals(added.path()));
                }
            }
        }
        return missing;
    }
}
