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

/** Decides what each commit calls for. It follows the log on its own, one thread at a time. */
final class LogKeeper {
    private static final int MAX_COMMITS_APPLIED = 100;

    /** With this many intervals of commits waiting, a checkpoint would be outdated at once. */
    private static final long BACKLOG_INTERVALS = 5;

    private final LogDirectory log;
    private final LatestState latest;
    private @Nullable TableState state;
    private FileLedger ledger = new FileLedger();

    LogKeeper(LogDirectory log, LatestState latest) {
        this.log = log;
        this.latest = latest;
    }

    void forget() {
        state = null;
        ledger = new FileLedger();
    }

    void afterCommit(long version, long newestVersion) throws IOException {
        TableState current = reach(version);
        state = current;
        if (current == null) {
            return;
        }
        Optional<FileTotals> totals = ledger.totals(current);
        if (totals.isPresent() && current.isIntact()) {
            VersionChecksum.write(current, totals.get());
        }
        int interval = current.property(TableProperty.CHECKPOINT_INTERVAL);
        if (newestVersion - version < BACKLOG_INTERVALS * interval && isDue(current, interval)) {
            checkpoint(current, interval, totals.isEmpty());
        }
    }

    /** Writers that crash or never checkpoint make the table miss some, which is made up for. */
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
        Checkpointer.Result result = Checkpointer.write(current, Instant.now());
        state = result.state();
        latest.adopt(result.state());
        if (needsChecksum) {
            VersionChecksum.write(current, result.totals());
            ledger.reconsider(result.totals());
        }
        LogCleanup.run(result.state(), Instant.now());
    }

    /** Returns null if the version is gone, as it is when the table was dropped meanwhile. */
    private @Nullable TableState reach(long version) {
        TableState current = state;
        if (!leadsTo(current, version)) {
            ledger = new FileLedger();
            current = latest.known().filter(known -> leadsTo(known, version)).orElse(null);
        }
        while (current != null && current.version() < version) {
            LogFile commit = log.commit(current.version() + 1).orElse(null);
            if (commit == null) {
                ledger = new FileLedger();
                current = null;
            } else {
                current = current.after(commit);
                current.commit().ifPresent(ledger::apply);
            }
        }
        return current == null ? StateLoader.at(log, version).orElse(null) : current;
    }

    private static boolean leadsTo(@Nullable TableState from, long version) {
        return from != null
                && from.version() <= version
                && version - from.version() <= MAX_COMMITS_APPLIED
                && from.isIntact();
    }
}
