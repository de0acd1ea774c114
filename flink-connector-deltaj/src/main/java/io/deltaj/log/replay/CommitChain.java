package io.deltaj.log.replay;

import io.deltaj.log.files.LogFile;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;

/**
 * The commits and log compaction files after a checkpoint, as an immutable linked list. Successive
 * versions share the older part of the list.
 */
final class CommitChain {
    static final CommitChain NONE = new CommitChain(null, null);

    private final @Nullable LogFile newest;
    private final @Nullable CommitChain older;

    private CommitChain(@Nullable LogFile newest, @Nullable CommitChain older) {
        this.newest = newest;
        this.older = older;
    }

    CommitChain append(LogFile file) {
        return new CommitChain(file, this);
    }

    List<LogFile> newestFirst() {
        List<LogFile> files = new ArrayList<>();
        for (CommitChain rest = this; rest != null && rest.newest != null; rest = rest.older) {
            files.add(rest.newest);
        }
        return files;
    }
}
