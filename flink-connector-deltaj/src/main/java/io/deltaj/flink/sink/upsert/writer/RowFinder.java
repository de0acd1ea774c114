package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.sink.mode.Backlog;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.hint.TableChange;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.log.Snapshot;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * Starts the search for each of one writer's flushes. A stream's writer keeps a {@link KeyIndex}
 * for that. A writer's only flush reads the same pages without one.
 */
final class RowFinder implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(RowFinder.class);

    /**
     * A commit that only inserts needs no change files, and a writer cannot see what the others do.
     * It expects them to update rows for this many commits after they last did.
     */
    private static final int COMMITS_TO_EXPECT_UPDATES = 10;

    private final PrimaryKey key;
    private final KeyHasher hasher;
    private final SlowFillMark slowFill;
    private WriterContext context;
    private KeyedTable table;
    private @Nullable KeyIndex index;
    private int expectsUpdatesFor;

    /** Whether this writer has flushed, or one whose place it has taken may have. */
    private boolean hasFlushed;

    private boolean certain;

    /**
     * The last flush's id, and a version from before its commit, which is negative if there is no
     * such flush.
     */
    private long lastFlushId;

    private long lastFlushVersion = -1;

    /** The files that were pending when the layout changed. They may not fit the new one. */
    private Set<String> outdatedFiles = Set.of();

    private volatile long indexBytes;
    private volatile long repeatedRows;

    /** Takes the hasher of the flushes' keys. */
    RowFinder(WriterContext context, PrimaryKey key, KeyHasher hasher, LongSupplier nanoClock) {
        this.key = key;
        this.hasher = hasher;
        this.slowFill = new SlowFillMark(context.log(), context.subtask(), nanoClock);
        this.context = context;
        this.table = keyedTable();
        this.hasFlushed = context.backlog() != Backlog.NONE;
    }

    private KeyedTable keyedTable() {
        return KeyedTable.of(
                context.log(), context.metadata(), context.spec().readZone(), key, hasher);
    }

    KeyedTable table() {
        return table;
    }

    void changeLayout(WriterContext changed) throws IOException {
        String identity = table.identity();
        context = changed;
        table = keyedTable();
        if (!table.identity().equals(identity)) {
            close();
        }
        outdatedFiles = index == null ? Set.of() : index.files().pendingFiles();
    }

    /**
     * Fills the whole index if doing it on demand took an earlier attempt too long.
     *
     * @param shuffled false if the writer may get any key
     */
    void recoverFromSlowFill(boolean shuffled) throws IOException {
        if (context.subtask().checkpointed()
                && context.subtask().restarted()
                && searches(context.snapshot())
                && slowFill.wasLeft()) {
            KeyIndex whole =
                    indexFor(shuffled ? context.subtask().ownRange() : HashRange.ALL, false);
            whole.files().advance(table, context.snapshot());
            whole.fill(table, HashRange.ALL, bounds -> true, () -> {});
            slowFill.clear();
            report(whole);
        }
    }

    /** Reads the log, and returns the search for keys in a range in its latest version. */
    RowSearch search(HashRange keys, boolean isLast) throws IOException {
        Snapshot snapshot = ignoresStoredRows() ? context.snapshot() : context.log().update();
        boolean isOnly = isLast && !hasFlushed;
        RowSearch search;
        boolean searches = searches(snapshot);
        if (!searches) {
            close();
        }
        if (!searches || (isLast && index == null)) {
            FeedHints feed = new FeedHints(context, table, snapshot, false, Set.of());
            search = new RowSearch(context, table, keys, searches ? snapshot : null, null, feed);
        } else {
            boolean isCaughtUp = index == null && hasLastFlush(snapshot);
            KeyIndex current = indexFor(keys, isCaughtUp);
            followCommits(current.files().advance(table, snapshot));
            search =
                    new RowSearch(
                            context,
                            table,
                            keys,
                            snapshot,
                            new RowSearch.Indexed(current, slowFill, () -> report(current)),
                            new FeedHints(
                                    context,
                                    table,
                                    snapshot,
                                    expectsUpdatesFor > 0,
                                    outdatedFiles));
        }
        // The input may end before the committer has started, and committed what it restored.
        certain =
                isOnly
                        ? !context.subtask().checkpointed()
                        : index != null && index.files().isCertain();
        hasFlushed = true;
        lastFlushId = search.flushId();
        lastFlushVersion = snapshot.getVersion();
        return search;
    }

    /** Flushes are committed in order, so none is pending once the table has the last. */
    private boolean hasLastFlush(Snapshot snapshot) {
        return TableChange.between(
                        lastFlushVersion,
                        snapshot.getVersion(),
                        version -> TableChange.read(context.log(), version))
                .stream()
                .flatMap(List::stream)
                .map(TableChange::receipt)
                .anyMatch(receipt -> receipt != null && receipt.flushIds().contains(lastFlushId));
    }

    /** Whether the last search is known to show the effect of all earlier flushes. */
    boolean isCertain() {
        return certain;
    }

    private void followCommits(List<TableChange> changes) {
        for (TableChange change : changes) {
            if (change.receipt() != null) {
                expectsUpdatesFor =
                        change.hasChangeFiles()
                                ? COMMITS_TO_EXPECT_UPDATES
                                : Math.max(0, expectsUpdatesFor - 1);
            }
        }
    }

    /** An overwrite or a pending truncate removes most or all of the rows that could be found. */
    private boolean ignoresStoredRows() {
        return context.backlog() == Backlog.REDEFINITION
                || context.spec().mode().commitsOnceAtEnd()
                || context.spec().redefinesTable();
    }

    /** The table may have changed since the layout was chosen, so that it has other keys. */
    private boolean searches(Snapshot snapshot) {
        return !ignoresStoredRows()
                && snapshot.exists()
                && table.hasSameKeysAs(snapshot.getMetadata());
    }

    /**
     * Without a shuffle, a writer gets keys from outside its own range.
     *
     * @param isCaughtUp whether all earlier flushes are known to be committed
     */
    private KeyIndex indexFor(HashRange keys, boolean isCaughtUp) throws IOException {
        if (index == null || !index.shard().covers(keys)) {
            close();
            index =
                    new KeyIndex(
                            table,
                            context.subtask().ownRange().covers(keys)
                                    ? context.subtask().ownRange()
                                    : HashRange.ALL,
                            context.resources().temporaryDirectory());
            if (hasFlushed && !isCaughtUp) {
                index.files().forgetPending();
            }
        }
        return index;
    }

    private void report(KeyIndex current) {
        if (repeatedRows == 0 && current.repeatedRows() > 0) {
            LOG.warn(
                    "Table {} has rows that repeat the key {} of another. They stay until that key is put or deleted. To keep one row for each key, run INSERT OVERWRITE t SELECT * FROM t with the primary key declared.",
                    context.log().root(),
                    key);
        }
        repeatedRows = current.repeatedRows();
        indexBytes = current.bytes();
    }

    long indexBytes() {
        return indexBytes;
    }

    Map<String, LongSupplier> gauges() {
        return Map.of("keyIndexBytes", () -> indexBytes, "repeatedKeys", () -> repeatedRows);
    }

    /** Drops the index. The next flush, if there is one, starts another. */
    @Override
    public void close() throws IOException {
        KeyIndex dropped = index;
        index = null;
        indexBytes = 0;
        if (dropped != null) {
            dropped.close();
        }
    }
}
