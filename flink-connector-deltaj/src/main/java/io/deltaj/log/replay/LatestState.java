package io.deltaj.log.replay;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.log.checkpoint.CheckpointReader;
import io.deltaj.log.checkpoint.LastCheckpoint;
import io.deltaj.log.files.LogDirectory;
import io.deltaj.log.files.LogFile;
import io.deltaj.log.files.LogFileException;

import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Follows the end of a log. An idle update is two storage calls: is there a next commit, and is the
 * last one still there? Once a minute it also looks for gaps and other writers' checkpoints.
 */
@Internal
public final class LatestState {
    static final Duration SURVEY_INTERVAL = Duration.ofMinutes(1);

    /** Further behind than this, a checkpoint is likely the shorter way. */
    private static final int MAX_COMMITS_APPLIED = 100;

    private final LogDirectory log;
    private final LongSupplier nanoClock;
    private volatile @Nullable TableState state;
    private long surveyedAt;

    public LatestState(LogDirectory log, LongSupplier nanoClock) {
        this.log = log;
        this.nanoClock = nanoClock;
    }

    /** Returns what the last update found, without waiting for one that is running. */
    public Optional<TableState> known() {
        return Optional.ofNullable(state);
    }

    /** Returns empty if there is no table. */
    public synchronized Optional<TableState> update() {
        TableState current = state == null ? null : follow(state);
        if (current == null) {
            current = StateLoader.latest(log).orElse(null);
            surveyedAt = nanoClock.getAsLong();
        }
        state = current;
        return known();
    }

    /** Makes later scans start from a checkpoint that this process has written. */
    public synchronized void adopt(TableState checkpointed) {
        CheckpointReader checkpoint = checkpointed.checkpoint();
        if (state != null
                && checkpoint != null
                && state.metadata().id().equals(checkpointed.metadata().id())) {
            state = state.startingFrom(checkpoint);
        }
    }

    /** Returns null if the state has to be loaded anew. */
    private @Nullable TableState follow(TableState from) {
        // Cleanup deletes oldest first, so the next commit is looked for before this one is
        // confirmed: if that was cleaned up, this one is seen to be gone too.
        Optional<LogFile> next = log.commit(from.version() + 1);
        if (!from.isIntact()) {
            return null;
        }
        TableState current = from;
        if (next.isPresent()) {
            current = applyFrom(from, next.get());
            if (current == null || !current.isIntact()) {
                return null;
            }
        }
        if (nanoClock.getAsLong() - surveyedAt < SURVEY_INTERVAL.toNanos()) {
            return current;
        }
        if (hasLaterFiles(current) || LastCheckpoint.read(log) > current.checkpointVersion()) {
            return null;
        }
        surveyedAt = nanoClock.getAsLong();
        return current;
    }

    private @Nullable TableState applyFrom(TableState from, LogFile first) {
        StateBuilder builder = new StateBuilder(from);
        LogFile last = first;
        try {
            for (Optional<LogFile> next = Optional.of(first);
                    next.isPresent();
                    next = log.commit(last.version() + 1)) {
                last = next.get();
                if (last.version() - from.version() == MAX_COMMITS_APPLIED
                        && LastCheckpoint.read(log) > last.version()) {
                    return null;
                }
                builder.apply(last);
            }
        } catch (LogFileException e) {
            // A later checkpoint may cover the file; if none does, loading reports it.
            return null;
        }
        return builder.build(last);
    }

    private boolean hasLaterFiles(TableState current) {
        try (CloseableIterator<LogFile> later = log.listFrom(current.version() + 1)) {
            return later.hasNext();
        }
    }
}
