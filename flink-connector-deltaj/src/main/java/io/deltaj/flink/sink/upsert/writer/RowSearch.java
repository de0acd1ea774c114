package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.common.CloseableIterator;
import io.deltaj.flink.data.key.HashRange;
import io.deltaj.flink.data.rewrite.Bin;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.sink.committable.Hint;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.hint.Findings;
import io.deltaj.flink.sink.upsert.hint.HintCodec;
import io.deltaj.flink.sink.upsert.hint.RowCollector;
import io.deltaj.flink.sink.upsert.hint.RowSet;
import io.deltaj.flink.sink.upsert.hint.Updates;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.KeyedTable;
import io.deltaj.flink.sink.upsert.merge.MergeResult;
import io.deltaj.log.Snapshot;
import io.deltaj.log.action.AddFile;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;

/** Finds the stored rows of one flush's keys in one snapshot, and makes the flush's hint. */
final class RowSearch {
    private final WriterContext context;
    private final KeyedTable table;
    private final HashRange range;
    private final @Nullable Snapshot snapshot;
    private final @Nullable Indexed indexed;
    private final FeedHints feed;
    private final long flushId = UUID.randomUUID().getLeastSignificantBits();

    /**
     * The entries of the new files and of those with a row that was found, if there is no index.
     */
    private final Map<String, AddFile> entries = new HashMap<>();

    /**
     * An index that is at the snapshot's version.
     *
     * @param afterUse called when the index has grown
     */
    record Indexed(KeyIndex index, SlowFillMark slowFill, Runnable afterUse) {}

    /**
     * @param range covers the routing hashes of the keys
     * @param snapshot null to leave the search to the committer
     * @param indexed null to read the keys from the files
     */
    RowSearch(
            WriterContext context,
            KeyedTable table,
            HashRange range,
            @Nullable Snapshot snapshot,
            @Nullable Indexed indexed,
            FeedHints feed) {
        this.context = context;
        this.table = table;
        this.range = range;
        this.snapshot = snapshot;
        this.indexed = indexed;
        this.feed = feed;
    }

    long flushId() {
        return flushId;
    }

    @Nullable Snapshot snapshot() {
        return snapshot;
    }

    /** Returns the hint of a flush whose keys replace whatever rows they have. */
    Hint replace(ChangedKeys keys, List<FileVersion> files) throws IOException {
        RowCollector replaced = new RowCollector();
        Updates updates = Updates.none();
        boolean pairs = feed.areWritten();
        ChangedKeys.Visitor found =
                (path, row, operation) -> {
                    replaced.add(path, row);
                    if (pairs) {
                        updates.pair(path, row, keys, operation);
                    }
                };
        if (indexed == null) {
            scan(keys, found);
        } else {
            fill(indexed, keys);
            indexed.index().replace(keys, files, found);
        }
        return finish(files, replaced.rows(), updates, new RowSet(), true);
    }

    /** Visits the live rows of some keys, and changes nothing. */
    void visit(ChangedKeys keys, ChangedKeys.Visitor visitor) throws IOException {
        if (indexed == null) {
            scan(keys, visitor);
        } else {
            fill(indexed, keys);
            indexed.index().visit(keys, visitor);
        }
    }

    /** Whether {@link #merged} needs the keys that changed. */
    boolean hasIndex() {
        return indexed != null;
    }

    /**
     * Returns the hint of a flush that has merged the rows which {@link #visit} gave.
     *
     * @param changed the keys that were put or deleted
     * @param certain false if the undecided keys may change in a way that matters to later flushes
     */
    Hint merged(ChangedKeys changed, List<FileVersion> files, MergeResult result, boolean certain)
            throws IOException {
        if (indexed != null) {
            indexed.index().replace(changed, files, (path, row, operation) -> {});
        }
        return finish(files, result.replaced(), result.updates(), result.undecided(), certain);
    }

    /**
     * Whether the rows that were visited can be read under the writer's layout, with all their
     * columns.
     */
    boolean canRead(RowSet rows) {
        return snapshot != null
                && (snapshot.getMetadata().equals(context.metadata())
                        || snapshot.getMetadata().equals(context.snapshot().getMetadata()))
                && feed.canRead(rows, pendingFiles());
    }

    AddFile entryOf(String path) {
        return indexed == null
                ? Objects.requireNonNull(entries.get(path))
                : indexed.index().files().get(path).entry();
    }

    /**
     * Returns the ids of the writer's earlier flushes that the snapshot lacks, as far as they are
     * known.
     */
    List<Long> pendingFlushes() {
        return indexed == null ? List.of() : indexed.index().files().pendingFlushes();
    }

    private Set<String> pendingFiles() {
        return indexed == null ? Set.of() : indexed.index().files().pendingFiles();
    }

    private void scan(ChangedKeys keys, ChangedKeys.Visitor visitor) throws IOException {
        if (snapshot == null) {
            return;
        }
        try (CloseableIterator<AddFile> files = snapshot.scan()) {
            while (files.hasNext()) {
                AddFile file = files.next();
                boolean[] found = {false};
                if (table.mayHold(file, range)) {
                    keys.findIn(
                            table,
                            new FileVersion(context.log(), file),
                            (path, row, operation) -> {
                                found[0] = true;
                                visitor.accept(path, row, operation);
                            });
                }
                if (found[0]) {
                    entries.put(file.key().path(), file);
                }
            }
        }
    }

    private void fill(Indexed target, ChangedKeys keys) throws IOException {
        target.slowFill().start();
        target.index().fill(table, range, keys.ranges()::mayMatch, target.slowFill()::setIfSlow);
    }

    /** Frees what the search holds, if its flush turns out to be empty. */
    void end() throws IOException {
        if (indexed != null) {
            indexed.afterUse().run();
            indexed.slowFill().clear();
        }
    }

    /**
     * The committer needs the rows of undecided keys too, but the index must not take them for
     * gone.
     */
    private Hint finish(
            List<FileVersion> files,
            RowSet replaced,
            Updates updates,
            RowSet undecided,
            boolean certain)
            throws IOException {
        Findings findings = Findings.notSearched(table, range);
        if (snapshot != null) {
            files.forEach(file -> entries.put(file.entry().key().path(), file.entry()));
            Set<String> pendingFiles = pendingFiles();
            findings =
                    new Findings(
                            table.identity(),
                            range,
                            snapshot.getVersion(),
                            pendingFlushes(),
                            pendingFiles,
                            undecided.isEmpty() ? replaced : replaced.with(undecided),
                            feed.write(replaced, updates, files, pendingFiles, this::entryOf));
        }
        if (indexed != null) {
            indexed.index()
                    .files()
                    .addPending(
                            flushId,
                            Bin.paths(files.stream().map(FileVersion::entry).toList()),
                            replaced,
                            certain);
        }
        end();
        return HintCodec.pack(context.log(), flushId, findings, context.subtask().parallelism());
    }
}
