package io.deltaj.log.upkeep;

import io.deltaj.log.checkpoint.LastCheckpoint;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.files.LogFile;
import io.deltaj.log.replay.FileTotals;
import io.deltaj.log.replay.LatestState;
import io.deltaj.log.replay.StateLoader;
import io.deltaj.log.replay.TableState;
import io.deltaj.log.replay.VersionChecksum;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.Instant;
import java.util.Optional;

/**
 * Writes the checksum after each commit and, when one is due, a checkpoint followed by log cleanup.
 * It keeps a table state of its own, and is not thread-safe.
 */
final class PostCommitTasks {
    private static final int MAX_COMMITS_APPLIED = 100;

    /**
     * With this many checkpoint intervals of commits waiting, a checkpoint is skipped: it would be
     * outdated at once.
     */
    private static final long BACKLOG_INTERVALS = 5;

    private final LogDirectory log;
    private final LatestState latest;
    private @Nullable TableState state;
    private RunningTotals runningTotals = new RunningTotals();

    PostCommitTasks(LogDirectory log, LatestState latest) {
        this.log = log;
        this.latest = latest;
    }

    void reset() {
        state = null;
        runningTotals = new RunningTotals();
    }

    void afterCommit(long version, long newestVersion) throws IOException {
        TableState current = stateAt(version);
        state = current;
        if (current == null) {
            return;
        }
        Optional<FileTotals> totals = runningTotals.totals(current);
        if (totals.isPresent() && current.isIntact()) {
            VersionChecksum.write(current, totals.get());
        }
        int interval = current.property(TableProperty.CHECKPOINT_INTERVAL);
        if (newestVersion - version < BACKLOG_INTERVALS * interval && isDue(current, interval)) {
            checkpoint(current, interval, totals.isEmpty());
        }
    }

    /**
     * A checkpoint is due at each multiple of the interval. It is also due after two intervals
     * without one, since other writers may crash or never write checkpoints.
     */
    private static boolean isDue(TableState state, int interval) {
        long since = state.version() - Math.max(0, state.checkpointVersion());
        return since > 0 && (state.version() % interval == 0 || since >= 2L * interval);
    }

    private void checkpoint(TableState known, int interval, boolean needsChecksum)
            throws IOException {
        TableState current = known;
        if (LastCheckpoint.read(log) > known.checkpointVersion()) {
            current = StateLoader.at(log, known.version()).orElse(known);
            state = current;
        }
        if (!isDue(current, interval)) {
            return;
        }
        CheckpointTask.Result result = CheckpointTask.write(current, Instant.now());
        state = result.state();
        latest.useCheckpointOf(result.state());
        if (needsChecksum) {
            VersionChecksum.write(current, result.totals());
            runningTotals.resumeIfSmall(result.totals());
        }
        LogCleanup.run(result.state(), Instant.now());
    }

    /** Returns null if the version is gone, for example because the table was dropped. */
    private @Nullable TableState stateAt(long version) {
        TableState current = state;
        if (!canAdvance(current, version)) {
            runningTotals = new RunningTotals();
            current = latest.known().filter(known -> canAdvance(known, version)).orElse(null);
        }
        while (current != null && current.version() < version) {
            LogFile commit = log.commit(current.version() + 1).orElse(null);
            if (commit == null) {
                runningTotals = new RunningTotals();
                current = null;
            } else {
                current = current.after(commit);
                current.commit().ifPresent(runningTotals::apply);
            }
        }
        return current == null ? StateLoader.at(log, version).orElse(null) : current;
    }

    private static boolean canAdvance(@Nullable TableState from, long version) {
        return from != null
                && from.version() <= version
                && version - from.version() <= MAX_COMMITS_APPLIED
                && from.isIntact();
    }
}
