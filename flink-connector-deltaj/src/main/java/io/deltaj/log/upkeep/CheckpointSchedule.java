package io.deltaj.log.upkeep;

import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.replay.TableState;

/**
 * Tells when a checkpoint is due: at each multiple of the interval, and after two intervals without
 * one, since other writers may crash or never write checkpoints.
 *
 * <p>Each classic checkpoint repeats a week's tombstones, and stays as long as the log. So unless
 * the table sets its interval, a large checkpoint is followed by a longer gap, which keeps the
 * bytes per commit level. The gap is bounded, because readers must replay it.
 */
final class CheckpointSchedule {
    private static final long BYTES_PER_INTERVAL = 4 << 20;
    private static final long MAX_INTERVALS = 10;

    /**
     * With this many intervals of commits waiting, a checkpoint is skipped: it would be outdated at
     * once.
     */
    private static final long BACKLOG_INTERVALS = 5;

    private CheckpointSchedule() {}

    static boolean isDue(TableState state) {
        int interval = state.property(TableProperty.CHECKPOINT_INTERVAL);
        long since = state.version() - Math.max(0, state.checkpointVersion());
        long skipped = (intervalsAfterCheckpoint(state) - 1) * interval;
        return since > skipped
                && (state.version() % interval == 0 || since >= skipped + 2L * interval);
    }

    static boolean isOutdated(TableState state, long newestVersion) {
        return newestVersion - state.version()
                >= BACKLOG_INTERVALS * state.property(TableProperty.CHECKPOINT_INTERVAL);
    }

    private static long intervalsAfterCheckpoint(TableState state) {
        return state.metadata().configuration().containsKey(TableProperty.CHECKPOINT_INTERVAL.key())
                ? 1
                : Math.min(MAX_INTERVALS, 1 + state.checkpointSize() / BYTES_PER_INTERVAL);
    }
}
