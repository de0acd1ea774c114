package io.deltaj.log;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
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
import java.util.Set;

/**
 * Remembers a hash of each file that the log has named, so that a program which appends again and
 * again scans the table once. It is thread-safe, and holds nothing until it is first asked.
 */
@Internal
public final class KnownFiles {
    private static final int MAX_FILES = 1_000_000;
    private static final int MAX_COMMITS_BEHIND = 100;
    private static final FileQuery PATHS = new FileQuery(true, true, false, null);
    private static final Set<ActionKind> KINDS = Set.of(ActionKind.ADD, ActionKind.REMOVE);

    private final DeltaLog log;
    private FingerprintSet files = new FingerprintSet();
    private int count;
    private long scannedVersion;
    private @Nullable Snapshot upTo;

    public KnownFiles(DeltaLog log) {
        this.log = log;
    }

    /**
     * Returns false only if the snapshot has none of these files, neither live nor as a tombstone.
     *
     * @param names as {@link PathSpelling#canonical} gives them
     */
    synchronized boolean mayHaveAny(Snapshot snapshot, Collection<String> names) {
        if (!catchUp(snapshot)) {
            forget();
            remember(snapshot.state().files(PATHS));
            scannedVersion = snapshot.getVersion();
            upTo = snapshot;
        }
        if (count > MAX_FILES) {
            forget();
            return true;
        }
        return names.stream().map(Fingerprint::of).anyMatch(files::contains);
    }

    private boolean catchUp(Snapshot snapshot) {
        Snapshot known = upTo;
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
            remember(commit.get().actions(KINDS));
        }
        upTo = snapshot.getVersion() > known.getVersion() ? snapshot : known;
        return true;
    }

    private void remember(CloseableIterator<Action> actions) {
        try (actions) {
            while (count <= MAX_FILES && actions.hasNext()) {
                String path = ((FileAction) actions.next()).path();
                count +=
                        files.add(Fingerprint.of(PathSpelling.canonical(log.root(), path))) ? 1 : 0;
            }
        }
    }

    private void forget() {
        files = new FingerprintSet();
        count = 0;
        upTo = null;
    }
}
