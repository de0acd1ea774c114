package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.common.CloseableIterator;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.hint.ChangePiece;
import io.deltaj.flink.sink.upsert.hint.Findings;
import io.deltaj.flink.sink.upsert.hint.PieceWriter;
import io.deltaj.flink.sink.upsert.hint.RowCollector;
import io.deltaj.flink.sink.upsert.hint.RowSet;
import io.deltaj.flink.sink.upsert.hint.TableChange;
import io.deltaj.flink.sink.upsert.hint.Updates;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.feature.TableFeature;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongSupplier;

/**
 * Finds the rows that one writer's flushes replace, and writes their change files. A stream's
 * writer keeps a {@link KeyIndex} for that. A writer's only flush reads the same pages without one.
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

    /** The files that were pending when the layout changed. They may not fit the new one. */
    private Set<String> outdatedFiles = Set.of();

    private volatile long indexBytes;
    private volatile long repeatedRows;

    /**
     * One flush, with all its files durable.
     *
     * @param range covers the routing hashes of the keys
     */
    record Flushed(long id, ChangedKeys keys, HashRange range, List<FileVersion> files) {}

    /** Takes the hasher of the flushes' keys. */
    RowFinder(WriterContext context, PrimaryKey key, KeyHasher hasher) {
        this.key = key;
        this.hasher = hasher;
        this.slowFill = new SlowFillMark(context.log(), context.subtask());
        this.context = context;
        this.table = keyedTable();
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
            KeyIndex whole = indexFor(shuffled ? ownRange() : HashRange.ALL);
            whole.files().advance(table, context.snapshot());
            whole.fill(table, HashRange.ALL, bounds -> true, () -> {});
            slowFill.clear();
            report(whole);
        }
    }

    Findings find(Flushed flush, boolean isLast) throws IOException {
        Snapshot snapshot = replacesOldRows() ? context.snapshot() : context.log().update();
        if (!searches(snapshot)) {
            close();
            return Findings.notSearched(table, flush.range());
        }
        Search search = new Search(flush, snapshot);
        return isLast && index == null ? search.byScan() : search.byIndex(indexFor(flush.range()));
    }

    /** An overwrite removes most or all of the rows that could be found. */
    private boolean replacesOldRows() {
        return context.spec().mode().commitsOnceAtEnd() || context.spec().redefinesTable();
    }

    /** The table may have changed since the layout was chosen, so that it has other keys. */
    private boolean searches(Snapshot snapshot) {
        return !replacesOldRows()
                && snapshot.exists()
                && table.hasSameKeysAs(snapshot.getMetadata());
    }

    private HashRange ownRange() {
        return HashRange.ofWriter(context.subtask().index(), context.subtask().parallelism());
    }

    /** Without a shuffle, a writer gets keys from outside its own range. */
    private KeyIndex indexFor(HashRange keys) throws IOException {
        if (index == null || !index.shard().covers(keys)) {
            close();
            index =
                    new KeyIndex(
                            table,
                            ownRange().covers(keys) ? ownRange() : HashRange.ALL,
                            context.resources().temporaryDirectory());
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

    /** The search for one flush's rows in one snapshot. */
    private final class Search {
        private final Flushed flush;
        private final Snapshot snapshot;
        private final boolean writesChanges;
        private final RowCollector replaced = new RowCollector();
        private final Updates updates = Updates.none();

        Search(Flushed flush, Snapshot snapshot) {
            this.flush = flush;
            this.snapshot = snapshot;
            // Under other metadata, old rows could have columns that the change files would lack.
            this.writesChanges =
                    snapshot.getMetadata().equals(context.metadata())
                            && TableFeature.CHANGE_DATA_FEED.isActive(
                                    snapshot.getProtocol(), snapshot.getMetadata());
        }

        Findings byScan() throws IOException {
            Map<String, AddFile> entries = new HashMap<>();
            flush.files().forEach(file -> entries.put(file.entry().key().path(), file.entry()));
            try (CloseableIterator<AddFile> files = snapshot.scan()) {
                while (files.hasNext()) {
                    AddFile file = files.next();
                    String path = file.key().path();
                    if (table.mayHold(file, flush.range())) {
                        flush.keys()
                                .findIn(table, new FileVersion(context.log(), file), this::found);
                    }
                    if (replaced.rows().paths().contains(path)) {
                        entries.put(path, file);
                    }
                }
            }
            return findings(List.of(), Set.of(), path -> Objects.requireNonNull(entries.get(path)));
        }

        Findings byIndex(KeyIndex current) throws IOException {
            ShardFiles files = current.files();
            for (TableChange change : files.advance(table, snapshot)) {
                if (change.receipt() != null) {
                    expectsUpdatesFor =
                            change.hasChangeFiles()
                                    ? COMMITS_TO_EXPECT_UPDATES
                                    : Math.max(0, expectsUpdatesFor - 1);
                }
            }
            slowFill.start();
            current.fill(
                    table, flush.range(), flush.keys().ranges()::mayMatch, slowFill::setIfSlow);
            current.replace(flush.keys(), flush.files(), this::found);
            report(current);

            Findings findings =
                    findings(
                            files.pendingFlushes(),
                            files.pendingFiles(),
                            path -> files.get(path).entry());
            files.addPending(
                    flush.id(),
                    Bin.paths(flush.files().stream().map(FileVersion::entry).toList()),
                    replaced.rows());
            slowFill.clear();
            return findings;
        }

        private void found(String path, long row, long operation) {
            replaced.add(path, row);
            if (writesChanges) {
                updates.pair(path, row, flush.keys(), operation);
            }
        }

        private Findings findings(
                List<Long> pendingFlushes,
                Set<String> pendingFiles,
                Function<String, AddFile> entries)
                throws IOException {
            List<ChangePiece> pieces = List.of();
            // Only the committer, which fits pending files to the table, can read those old rows.
            boolean replacesOutdatedRows =
                    outdatedFiles.stream()
                            .filter(pendingFiles::contains)
                            .anyMatch(replaced.rows().paths()::contains);
            if (writesChanges
                    && !replacesOutdatedRows
                    && (expectsUpdatesFor > 0 || !onlyInserts())) {
                pieces =
                        new PieceWriter(
                                        table,
                                        FileSettings.of(context.spec().options(), snapshot),
                                        context.resources())
                                .write(
                                        updates.classify(
                                                replaced.rows(), RowSet.liveIn(flush.files())),
                                        entries);
            }
            return new Findings(
                    table.identity(),
                    flush.range(),
                    snapshot.getVersion(),
                    pendingFlushes,
                    pendingFiles,
                    replaced.rows(),
                    pieces);
        }

        private boolean onlyInserts() {
            return replaced.rows().isEmpty()
                    && flush.files().stream().allMatch(file -> file.deletedCount() == 0);
        }
    }
}
