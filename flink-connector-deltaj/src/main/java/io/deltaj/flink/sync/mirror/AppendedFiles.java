package io.deltaj.flink.sync.mirror;

import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.VersionLog;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Knows which files a table without a key will have, so that the writer can refuse a key that the
 * committer would refuse.
 */
final class AppendedFiles {
    /** An append leaves no receipt, so after this many it looks for their files in the log. */
    private static final int FLUSHES_PER_LOOK = 8;

    private final List<Appended> recent = new ArrayList<>();

    private int flushesSinceLook;

    /** No commit up to this version has the files of {@link #recent}. */
    private long searched = -1;

    private record Appended(long tableVersion, List<AddFile> files) {}

    /** Takes the latest version that the writer has read. */
    void add(Flush flush, DeltaLog log, long version) {
        if (flush.result().files().isEmpty()) {
            return;
        } else if (++flushesSinceLook == FLUSHES_PER_LOOK) {
            forgetCommitted(log, version);
        }
        recent.add(new Appended(flush.tableVersion(), flush.result().files()));
    }

    void clear() {
        recent.clear();
    }

    /** Returns the files that no commit up to a version has added. */
    List<AddFile> missingAt(DeltaLog log, long version) {
        forgetCommitted(log, version);
        return recent.stream().flatMap(flush -> flush.files.stream()).toList();
    }

    /** Flushes are committed in order, so the newest commit with one of them settles the rest. */
    private void forgetCommitted(DeltaLog log, long version) {
        long first = recent.isEmpty() ? version : Math.max(searched, recent.get(0).tableVersion);
        for (long next = version; next > first; next--) {
            if (forgetUpTo(log.readCommit(next), next)) {
                break;
            }
        }
        searched = version;
        flushesSinceLook = 0;
    }

    private boolean forgetUpTo(Optional<VersionLog> commit, long version) {
        if (commit.isEmpty()) {
            // No commit waits for as long as the log is kept.
            recent.removeIf(flush -> flush.tableVersion < version);
            return true;
        }
        Set<String> added = new HashSet<>();
        for (Action action : commit.get().getActions()) {
            if (action instanceof AddFile file) {
                added.add(file.path());
            }
        }
        for (int i = recent.size() - 1; i >= 0; i--) {
            if (recent.get(i).files.stream().map(AddFile::path).anyMatch(added::contains)) {
                recent.subList(0, i + 1).clear();
                return true;
            }
        }
        return false;
    }
}
