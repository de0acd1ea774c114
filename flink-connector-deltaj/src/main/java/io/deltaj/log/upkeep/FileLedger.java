package io.deltaj.log.upkeep;

import io.deltaj.common.CloseableIterator;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.ActionKind;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.checkpoint.FileQuery;
import io.deltaj.log.files.Commit;
import io.deltaj.log.replay.FileTotals;
import io.deltaj.log.replay.Fingerprint;
import io.deltaj.log.replay.TableState;

import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps exact totals from commit to commit. Adding up a commit is not enough, since it may add a
 * live file again or remove a dead one, so each live file's size is held. A table too large for
 * that gets checksums only with its checkpoints.
 */
final class FileLedger {
    private static final int MAX_FILES = 100_000;
    private static final Set<ActionKind> KINDS = Set.of(ActionKind.ADD, ActionKind.REMOVE);

    private @Nullable Map<Long, Long> sizes;
    private long bytes;
    private boolean tooLarge;

    /** The state is that of the last commit applied. The first call scans it. */
    Optional<FileTotals> totals(TableState state) {
        if (sizes == null && !tooLarge) {
            sizes = new HashMap<>();
            bytes = 0;
            enter(state.files(FileQuery.LIVE_WITHOUT_STATS));
        }
        return sizes == null ? Optional.empty() : Optional.of(new FileTotals(sizes.size(), bytes));
    }

    void apply(Commit commit) {
        if (sizes != null) {
            enter(commit.actions(KINDS));
        }
    }

    /** Tries again once the table has shrunk well below the limit. */
    void reconsider(FileTotals totals) {
        tooLarge &= totals.files() > MAX_FILES / 2;
    }

    private void enter(CloseableIterator<Action> actions) {
        try (actions) {
            while (sizes != null && actions.hasNext()) {
                Action action = actions.next();
                Long before;
                if (action instanceof AddFile add) {
                    before = sizes.put(Fingerprint.of(add.key()).high(), add.size());
                    bytes += add.size();
                } else {
                    before = sizes.remove(Fingerprint.of(((RemoveFile) action).key()).high());
                }
                bytes -= before == null ? 0 : before;
                if (sizes.size() > MAX_FILES) {
                    sizes = null;
                    tooLarge = true;
                }
            }
        }
    }
}
