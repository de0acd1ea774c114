package io.deltaj.flink.sync.commit;

import io.deltaj.catalog.TableName;
import io.deltaj.common.ParallelWork;
import io.deltaj.flink.data.write.BackgroundPool;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.sink.commit.TableCommitter;
import io.deltaj.flink.sync.alter.DroppedTable;
import io.deltaj.flink.sync.spec.SyncSpec;
import io.deltaj.flink.sync.step.Alteration;
import io.deltaj.flink.sync.step.StepCommit;
import io.deltaj.flink.sync.step.SyncMessage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Commits to many tables in parallel, and to each table in order and exactly once. */
@Internal
public final class SyncCommitter implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(SyncCommitter.class);

    /** A commit mostly waits for storage, so this does not follow the number of cores. */
    static final int THREADS = 16;

    private final SyncSpec spec;
    private final WriterResources resources;
    private final Listener listener;
    private final OpenTables open;
    private final BackgroundPool background;

    /** Hears of each commit, on any of the committing threads. */
    public interface Listener {
        /** Takes the number of alterations too, which is 0 for a commit of rows. */
        void committed(TableCommitter.Report report, int alterations);
    }

    /** Whether an earlier attempt may have made the same commits. */
    public enum Origin {
        /** No. */
        NEW,
        /** Yes, they come from a checkpoint. */
        RESTORED,
        /** Yes, a job without checkpoints has failed over. */
        REPEATED
    }

    /** Keeps at most {@code maxOpenTables} tables open between their commits. */
    public SyncCommitter(
            SyncSpec spec, WriterResources resources, int maxOpenTables, Listener listener) {
        this.spec = spec;
        this.background = BackgroundPool.shared(resources.budget());
        this.resources = resources.divide(THREADS).withBackground(background);
        this.listener = listener;
        this.open = new OpenTables(maxOpenTables);
    }

    /** Returns the pool that compacts its tables. */
    public BackgroundPool background() {
        return background;
    }

    public int openTables() {
        return open.size();
    }

    /**
     * Makes the commits of one checkpoint, or throws the error of the first table that fails.
     *
     * @param tables at most one element for each table
     * @return the tables that needed no commit
     */
    public Set<TableName> commit(List<SyncMessage.Commits> tables, Origin origin)
            throws IOException {
        Set<TableName> unchanged = ConcurrentHashMap.newKeySet();
        open.nextRound();
        ParallelWork.forEach(
                tables,
                THREADS,
                "deltaj-commit",
                table -> {
                    if (!commitTo(table, origin)) {
                        unchanged.add(table.table());
                    }
                    // After a restore writers may be running, so the aggregator does this before
                    // they start.
                    if (table.finishesDrop() && origin != Origin.RESTORED) {
                        DroppedTable.finish(spec.directory(), table.table(), table.tableId());
                    }
                });
        return unchanged;
    }

    private boolean commitTo(SyncMessage.Commits table, Origin origin) throws IOException {
        List<StepCommit> commits = table.commits();
        MirrorCommitter committer = open.take(table.table());
        if (committer != null
                && (origin != Origin.NEW
                        || commits.isEmpty()
                        || !committer.tableId().equals(table.tableId()))) {
            committer.close();
            committer = null;
        }
        if (committer == null) {
            Optional<FoundTable> found = commits.isEmpty() ? Optional.empty() : find(table, origin);
            if (found.isEmpty()) {
                return false;
            }
            commits = table.endsOnlyRun() ? OnlyRun.remaining(commits, found.get()) : commits;
            committer = new MirrorCommitter(spec, found.get(), resources, listener);
        }
        boolean changed = false;
        try {
            for (StepCommit commit : commits) {
                changed |= committer.commit(commit, origin != Origin.NEW);
            }
        } catch (IOException | RuntimeException | Error e) {
            IOUtils.closeQuietly(committer);
            throw e;
        }
        if (origin == Origin.RESTORED) {
            // After a rescale another committer has the table, and could not stop this one's
            // compaction before a drop.
            committer.close();
            return changed;
        }
        // Nothing may still be writing to a dropped table's folder when it is deleted.
        MirrorCommitter surplus =
                endsWithDrop(table) ? committer : open.put(table.table(), committer);
        if (surplus != null) {
            surplus.retire();
        }
        return changed;
    }

    /**
     * Returns nothing if the table may be gone by this sink's own drop. A restored checkpoint does
     * not show whether a later one drops the table, but the aggregator's state does. It refuses any
     * other loss before a checkpoint can complete without these commits.
     */
    private Optional<FoundTable> find(SyncMessage.Commits table, Origin origin) {
        if (origin == Origin.NEW || (origin == Origin.REPEATED && !table.finishesDrop())) {
            return Optional.of(FoundTable.require(spec, table.table(), table.tableId()));
        }
        Optional<FoundTable> own =
                FoundTable.unlessDropped(spec, table.table(), table.tableId())
                        .filter(found -> found.id().equals(table.tableId()));
        if (own.isEmpty()) {
            LOG.warn(
                    "Skipping {}, because the table with the id {} is gone",
                    table,
                    table.tableId());
        }
        return own;
    }

    private static boolean endsWithDrop(SyncMessage.Commits table) {
        return table.commits().get(table.commits().size() - 1)
                        instanceof StepCommit.OfAlterations last
                && last.alterations().contains(new Alteration.Drop());
    }

    @Override
    public void close() throws IOException {
        open.close();
    }
}
