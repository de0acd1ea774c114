package io.deltaj.log.upkeep;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.common.Iterators;
import io.deltaj.common.TableError;
import io.deltaj.log.action.Action;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.RemoveFile;
import io.deltaj.log.checkpoint.CheckpointReader;
import io.deltaj.log.checkpoint.CheckpointWriter;
import io.deltaj.log.checkpoint.FileQuery;
import io.deltaj.log.feature.FeatureChecks;
import io.deltaj.log.feature.TableProperty;
import io.deltaj.log.replay.FileTotals;
import io.deltaj.log.replay.TableState;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Writes a version's checkpoint, leaving out expired tombstones and transactions. */
@Internal
public final class CheckpointTask {
    private final TableState state;
    private final long tombstonesAfter;
    private FileTotals totals = FileTotals.NONE;

    /** The same version, replayed from its new checkpoint, and the totals of its live files. */
    public record Result(TableState state, FileTotals totals) {}

    private CheckpointTask(TableState state, Instant now) {
        this.state = state;
        this.tombstonesAfter =
                now.toEpochMilli()
                        - state.property(TableProperty.DELETED_FILE_RETENTION).toMillis();
    }

    public static Result write(TableState state, Instant now) throws IOException {
        // An unknown writer feature may have state that this checkpoint would drop.
        FeatureChecks.checkCommittable(
                state.log().root().toString(), state.protocol(), state.metadata());
        return new CheckpointTask(state, now).write();
    }

    private Result write() throws IOException {
        List<Action> entries = new ArrayList<>(state.transactions().values());
        entries.addAll(state.domains().values());
        CheckpointWriter writer =
                new CheckpointWriter(
                        state.log(), state.version(), state.protocol(), state.metadata());
        requireIntact();
        try (CloseableIterator<Action> files =
                Iterators.filter(state.files(FileQuery.EVERYTHING), this::countAndKeep)) {
            CheckpointReader written = writer.write(entries, files, this::requireIntact);
            return new Result(state.startingFrom(written), totals);
        }
    }

    private boolean countAndKeep(Action action) {
        if (action instanceof AddFile add) {
            totals = totals.plus(add);
            return true;
        }
        return ((RemoveFile) action).removedAfter(tombstonesAfter);
    }

    /** Keeps the checkpoint of a dropped table out of the log of a new table at the same path. */
    private void requireIntact() {
        if (!state.isIntact()) {
            throw TableError.cannot(
                            "checkpoint",
                            state.log().root(),
                            "version %d is no longer in the log",
                            state.version())
                    .remedy("If the table still exists, a later commit writes the checkpoint");
        }
    }
}
