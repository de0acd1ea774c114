package io.deltaj.log.replay;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.DeltaException;
import io.deltaj.common.Iterators;
import io.deltaj.common.LazyIterator;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.checkpoint.CheckpointReader;
import io.deltaj.log.checkpoint.FileQuery;
import io.deltaj.log.files.JsonLogReader;
import io.deltaj.log.files.LogFileException;

import org.jspecify.annotations.Nullable;

import java.util.Set;

/**
 * Replays file actions from the newest to the oldest, so that the first one met for a file decides.
 * It remembers a fingerprint for each file named after the checkpoint, and nothing else.
 */
final class FileReplay extends LazyIterator<Action> {
    private static final Set<ActionKind> KINDS = Set.of(ActionKind.ADD, ActionKind.REMOVE);

    private final FileQuery query;
    private final FingerprintSet decided = new FingerprintSet();
    private TableState state;
    private CloseableIterator<Action> source;
    private FileTotals totals = FileTotals.NONE;
    private boolean inCheckpoint;
    private boolean mayRestart = true;

    FileReplay(TableState state, FileQuery query) {
        this.query = query;
        this.state = state.isIntact() ? state : reload(state);
        this.source = deltasOf(this.state);
    }

    private static CloseableIterator<Action> deltasOf(TableState state) {
        return Iterators.flatMap(
                Iterators.of(state.deltas().newestFirst()),
                file -> JsonLogReader.actionsBackward(state.log(), file, KINDS));
    }

    private static TableState reload(TableState stale) {
        return StateLoader.at(stale.log(), stale.version())
                .filter(fresh -> fresh.metadata().id().equals(stale.metadata().id()))
                .orElseThrow(
                        () ->
                                new DeltaException(
                                        "Version %d of table %s no longer exists: its log was cleaned up, or the table was deleted or recreated. Read the latest version."
                                                .formatted(stale.version(), stale.log().root())));
    }

    @Override
    protected @Nullable Action computeNext() {
        Action next = null;
        try {
            next = nextOrRestart();
            if (next instanceof AddFile add) {
                totals = totals.plus(add);
            } else if (next == null && query.adds() && query.partitions() == null) {
                VersionChecksum.verify(state, totals);
            }
            return next;
        } finally {
            if (next == null) {
                close();
            }
        }
    }

    private @Nullable Action nextOrRestart() {
        try {
            return nextDecision();
        } catch (LogFileException e) {
            if (!e.isMissing() || !mayRestart) {
                throw e;
            }
            // Cleanup has replaced our files by a later checkpoint. All that was returned is
            // remembered, so replaying the same version from there repeats nothing.
            mayRestart = false;
            source.close();
            state = reload(state);
            source = deltasOf(state);
            inCheckpoint = false;
            return nextDecision();
        }
    }

    private @Nullable Action nextDecision() {
        while (source.hasNext() || enterCheckpoint()) {
            Action action = source.next();
            if (inCheckpoint) {
                mayRestart = false;
                if (decided.isEmpty() || !decided.contains(fingerprint(action))) {
                    return action;
                }
            } else if (decided.add(fingerprint(action))
                    && (action instanceof AddFile ? query.adds() : query.removes())) {
                return action;
            }
        }
        return null;
    }

    private boolean enterCheckpoint() {
        CheckpointReader checkpoint = state.checkpoint();
        if (inCheckpoint || checkpoint == null) {
            return false;
        }
        source.close();
        source = checkpoint.fileActions(query);
        inCheckpoint = true;
        return source.hasNext();
    }

    private static Fingerprint fingerprint(Action action) {
        return Fingerprint.of(
                action instanceof AddFile add ? add.key() : ((RemoveFile) action).key());
    }

    @Override
    public void close() {
        source.close();
    }
}
