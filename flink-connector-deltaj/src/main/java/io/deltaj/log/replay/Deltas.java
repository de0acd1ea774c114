package io.deltaj.log.replay;

import io.deltaj.log.files.LogFile;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;

/** The JSON files after a checkpoint, newest first. Versions share the list's tail. */
final class Deltas {
    static final Deltas NONE = new Deltas(null, null);

    private final @Nullable LogFile newest;
    private final @Nullable Deltas older;

    private Deltas(@Nullable LogFile newest, @Nullable Deltas older) {
        this.newest = newest;
        this.older = older;
    }

    Deltas then(LogFile file) {
        return new Deltas(file, this);
    }

    List<LogFile> newestFirst() {
        List<LogFile> files = new ArrayList<>();
        for (Deltas rest = this; rest != null && rest.newest != null; rest = rest.older) {
            files.add(rest.newest);
        }
        return files;
    }
}
