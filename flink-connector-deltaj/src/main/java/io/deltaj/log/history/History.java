package io.deltaj.log.history;

import io.deltaj.common.CloseableIterator;
import io.deltaj.common.Internal;
import io.deltaj.common.LazyIterator;
import io.deltaj.log.action.CommitInfo;
import io.deltaj.log.replay.TableState;

import org.jspecify.annotations.Nullable;

import java.util.Map;
import java.util.Objects;

/**
 * Iterates over the retained commits, newest first. It reads each one only up to its {@code
 * commitInfo}.
 */
@Internal
public final class History extends LazyIterator<History.Entry> {
    private final Timeline timeline;
    private long version;

    /**
     * One commit.
     *
     * @param timestamp the time that time travel uses for this commit
     */
    public record Entry(long version, long timestamp, CommitInfo info) {

        public boolean is(String operation) {
            return operation.equals(info.operation());
        }
    }

    private History(Timeline timeline) {
        this.timeline = timeline;
        this.version = timeline.latestVersion();
    }

    public static CloseableIterator<Entry> upTo(TableState state) {
        return new History(new Timeline(state));
    }

    @Override
    protected @Nullable Entry computeNext() {
        if (version < timeline.earliestCommit()) {
            return null;
        }
        long current = version--;
        CommitInfo info = timeline.commit(current).info().orElse(new CommitInfo(Map.of()));
        Long inCommit = timeline.hasInCommitTimestamp(current) ? info.inCommitTimestamp() : null;
        return new Entry(
                current,
                Objects.requireNonNullElseGet(inCommit, () -> timeline.timestampOf(current)),
                info);
    }

    @Override
    public void close() {}
}
