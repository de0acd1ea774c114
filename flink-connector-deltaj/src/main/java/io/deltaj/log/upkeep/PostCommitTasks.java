package io.deltaj.log.upkeep;

import io.deltaj.log.checkpoint.Checkpoint;
import io.deltaj.log.checkpoint.CheckpointReader;
import io.deltaj.log.checkpoint.LastCheckpoint;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.files.LogFile;
import io.deltaj.log.files.LogFileException;
import io.deltaj.log.files.LogPaths;
import io.deltaj.log.replay.FileTotals;
import io.deltaj.log.replay.LatestState;
import io.deltaj.log.replay.StateLoader;
import io.deltaj.log.replay.TableState;
import io.deltaj.log.replay.VersionChecksum;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Writes the checksum after each commit and, when one is due, a checkpoint followed by log cleanup.
 * It keeps a table state of its own, and is not thread-safe.
 */
final class PostCommitTasks {
    private static final int MAX_COMMITS_APPLIED = 100;

    private final LogDirectory log;
    private final LatestState latest;
    private final LogCleanup cleanup = new LogCleanup();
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
        if (CheckpointSchedule.isDue(current)
                && !CheckpointSchedule.isOutdated(current, newestVersion)) {
            checkpoint(current, totals.isEmpty());
        }
    }

    private void checkpoint(TableState known, boolean needsChecksum) throws IOException {
        TableState current = withLastCheckpoint(known);
        state = current;
        if (!CheckpointSchedule.isDue(current)) {
            return;
        }
        CheckpointTask.Result result = CheckpointTask.write(current, Instant.now());
        state = result.state();
        latest.useCheckpointOf(result.state());
        if (needsChecksum) {
            VersionChecksum.write(current, result.totals());
            runningTotals.resumeIfSmall(result.totals());
        }
        cleanup.run(result.state(), Instant.now());
    }

    /**
     * Takes up a checkpoint that another writer has written. It looks for the usual name first,
     * because listing a local or HDFS folder costs as much as the log is long.
     */
    private TableState withLastCheckpoint(TableState known) {
        long hinted = LastCheckpoint.read(log);
        if (hinted <= known.checkpointVersion()) {
            return known;
        }
        return Optional.of(hinted)
                .filter(version -> version <= known.version())
                .flatMap(this::openClassic)
                .map(known::startingFrom)
                .or(() -> StateLoader.at(log, known.version()))
                .orElse(known);
    }

    private Optional<CheckpointReader> openClassic(long version) {
        try {
            return log.find(LogPaths.classicCheckpoint(log.root(), version))
                    .map(file -> new Checkpoint(version, List.of(file)))
                    .map(checkpoint -> CheckpointReader.open(log, checkpoint, action -> {}));
        } catch (LogFileException unreadable) {
            // A full load falls back to an earlier checkpoint.
            return Optional.empty();
        }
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
