package io.deltaj.log;

import io.deltaj.common.CloseableIterator;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.FileAction;
import io.deltaj.log.action.PathSpelling;
import io.deltaj.log.checkpoint.FileQuery;
import io.deltaj.log.replay.Fingerprint;
import io.deltaj.log.replay.FingerprintSet;

import org.jspecify.annotations.Nullable;

import java.util.Collection;
import java.util.Optional;

/**
 * Caches a fingerprint of every file path in the log, so that a program that appends repeatedly
 * scans the table only once to validate its files. It is thread-safe, and empty until its first
 * use.
 */
final class KnownPaths {
    private static final int MAX_FILES = 1_000_000;
    private static final int MAX_COMMITS_BEHIND = 100;
    private static final FileQuery PATHS = new FileQuery(true, true, false, null);

    private final DeltaLog log;
    private FingerprintSet files = new FingerprintSet();
    private int count;
    private long scannedVersion;
    private @Nullable Snapshot cachedUpTo;

    KnownPaths(DeltaLog log) {
        this.log = log;
    }

    /**
     * Returns false only if the snapshot has none of these files, neither live nor as a tombstone.
     *
     * @param names as {@link PathSpelling#canonical} gives them
     */
    synchronized boolean mayHaveAny(Snapshot snapshot, Collection<String> names) {
        if (!catchUp(snapshot)) {
            clear();
            addAll(snapshot.state().files(PATHS));
            scannedVersion = snapshot.getVersion();
            cachedUpTo = snapshot;
        }
        if (count > MAX_FILES) {
            clear();
            return true;
        }
        return names.stream().map(Fingerprint::of).anyMatch(files::contains);
    }

    private boolean catchUp(Snapshot snapshot) {
        Snapshot known = cachedUpTo;
        if (known == null
                || snapshot.getVersion() < scannedVersion
                || snapshot.getVersion() > known.getVersion() + MAX_COMMITS_BEHIND
                || !known.getMetadata().id().equals(snapshot.getMetadata().id())
                || !known.isIntact()) {
            return false;
        }
        for (long version = known.getVersion() + 1; version <= snapshot.getVersion(); version++) {
            Optional<VersionLog> commit = log.readCommit(version);
            if (commit.isEmpty()) {
                return false;
            }
            addAll(commit.get().actions(ActionKind.ADDS_AND_REMOVES));
        }
        cachedUpTo = snapshot.getVersion() > known.getVersion() ? snapshot : known;
        return true;
    }

    private void addAll(CloseableIterator<Action> actions) {
        try (actions) {
            while (count <= MAX_FILES && actions.hasNext()) {
                String path = ((FileAction) actions.next()).path();
                count +=
                        files.add(Fingerprint.of(PathSpelling.canonical(log.root(), path))) ? 1 : 0;
            }
        }
    }

    private void clear() {
        files = new FingerprintSet();
        count = 0;
        cachedUpTo = null;
    }
}
