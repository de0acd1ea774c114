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

/**
 * Keeps the exact number and size of the live files from commit to commit, for checksums. Summing a
 * commit's actions is not enough, since a commit may add a file that is already live or remove one
 * that is not. So it holds the size of each live file. A table with too many files for that gets
 * checksums only with its checkpoints.
 */
final class RunningTotals {
    private static final int MAX_FILES = 100_000;

    private @Nullable Map<Long, Long> sizes;
    private long bytes;
    private boolean tooLarge;

    /**
     * Returns the totals, or empty for a table that is too large. The first call scans the state;
     * later calls must pass the state of the last commit applied.
     */
    Optional<FileTotals> totals(TableState state) {
        if (sizes == null && !tooLarge) {
            sizes = new HashMap<>();
            bytes = 0;
            applyAll(state.files(FileQuery.LIVE_WITHOUT_STATS));
        }
        return sizes == null ? Optional.empty() : Optional.of(new FileTotals(sizes.size(), bytes));
    }

    void apply(Commit commit) {
        if (sizes != null) {
            applyAll(commit.actions(ActionKind.ADDS_AND_REMOVES));
        }
    }

    /** Starts tracking files again once the table has shrunk well below the limit. */
    void resumeIfSmall(FileTotals totals) {
        tooLarge &= totals.files() > MAX_FILES / 2;
    }

    private void applyAll(CloseableIterator<Action> actions) {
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
