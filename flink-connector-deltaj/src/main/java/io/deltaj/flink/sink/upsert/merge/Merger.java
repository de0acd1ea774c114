package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.common.Internal;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.data.write.FlushOutput;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.sink.upsert.hint.RowCollector;
import io.deltaj.flink.sink.upsert.hint.RowSet;
import io.deltaj.flink.sink.upsert.hint.Updates;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.keys.LongList;
import io.deltaj.flink.sink.upsert.merge.KeyMerge.Outcome;
import io.deltaj.log.action.AddFile;

import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;

/**
 * Merges a buffer of events with the stored rows of their keys. It streams those rows file by file,
 * so it holds neither side on the heap. It serves for one merge.
 */
@Internal
public final class Merger implements Closeable {
    private final MergePlan plan;
    private final KeyHasher hasher;
    private final EventBuffer events;

    private final TableWriter output;
    private final KeyMerge merge;
    private final RepeatedRows repeated;
    private final LongList postImages;
    private final KeptValues kept;

    /** Whether the rows that deletes remove are noted, for the keys that continue them. */
    private final boolean settlesDeletes;

    /** The keys that awaited such a row, in the order in which they got it. */
    private final LongList released;

    private final RowCollector replaced = new RowCollector();
    private final RowCollector undecided = new RowCollector();
    private final RowCollector preImages = new RowCollector();

    private long[] highs = {};
    private long[] lows = {};

    /**
     * Takes sealed events, which have {@linkplain EventBuffer#countStoredRows counted} their stored
     * rows.
     *
     * @param hasher the one that hashed their keys
     * @param marks null if no deletes are remembered
     */
    public Merger(
            MergePlan plan,
            KeyHasher hasher,
            EventBuffer events,
            EventSource source,
            @Nullable MarkIndex marks,
            TableWriter output,
            Path directory)
            throws IOException {
        this.plan = plan;
        this.hasher = hasher;
        this.events = events;

        this.output = output;
        this.kept = new KeptValues(plan, events, source);
        this.settlesDeletes =
                plan.rule.keeps()
                        && source.deletedRows().hasNew()
                        && !source.lacksStoredRows()
                        && !source.mayLackPuts();
        this.released = new LongList(directory);
        this.merge = new KeyMerge(plan, events, source, marks, output, kept);
        this.repeated = new RepeatedRows(plan, directory);
        this.postImages = new LongList(directory);
    }

    /**
     * Merges every key, and flushes the output.
     *
     * @param stored the live rows that have one of the keys
     * @param entries gives the entry of each file that has such rows
     */
    public MergeResult run(ChangedKeys keys, RowSet stored, Function<String, AddFile> entries)
            throws IOException {
        for (String path : stored.paths()) {
            DataFileReader.forEachBatch(
                    plan.table().log().storage(),
                    plan.stored,
                    entries.apply(path),
                    stored.in(path),
                    batch -> mergeStored(keys.operations(), path, batch));
        }
        if (settlesDeletes) {
            mergeInTurn();
        } else {
            events.forEachUnmerged(key -> merge.run(key, null));
        }
        FlushOutput written = output.flushWithPositions();
        RowCollector newRows = new RowCollector();
        List<String> paths = written.files().stream().map(file -> file.key().path()).toList();
        for (long i = 0; i < postImages.size(); i++) {
            newRows.add(
                    paths.get(written.fileIndex(postImages.get(i))),
                    written.rowIndex(postImages.get(i)));
        }
        return new MergeResult(
                written,
                replaced.rows(),
                undecided.rows(),
                new Updates(preImages.rows(), newRows.rows()));
    }

    private void mergeStored(LongHashTable keys, String path, RowBatch batch) throws IOException {
        hashKeys(batch);
        long[] group = new long[LongHashTable.PREFETCH_GROUP];
        int[] remaining = new int[group.length];
        for (int from = 0; from < batch.size(); from += group.length) {
            int size = Math.min(group.length, batch.size() - from);
            // Each of these loops touches memory at random, and short loops let the misses overlap.
            keys.prefetch(highs, from, from + size);
            for (int i = 0; i < size; i++) {
                group[i] = keys.get(highs[from + i], lows[from + i]);
            }
            for (int i = 0; i < size; i++) {
                remaining[i] = events.countStoredRows(group[i], -1);
            }
            for (int i = 0; i < size; i++) {
                RowData row = batch.row(from + i);
                if (remaining[i] > 0
                        || (settlesDeletes
                                && !kept.settleDeletes(
                                        group[i], repeated.best(group[i], row), released, true))) {
                    repeated.add(group[i], row, path, batch.rowIndex(from + i));
                } else {
                    mergeKey(group[i], row, path, batch.rowIndex(from + i));
                }
            }
        }
    }

    /** Merges the remaining keys, each after those whose rows it continues. */
    private void mergeInTurn() throws IOException {
        events.forEachUnmerged(key -> mergeRemaining(key, true));
        for (long i = 0; i < released.size(); i++) {
            mergeRemaining(released.get(i), true);
        }
        events.forEachUnmerged(key -> mergeRemaining(key, false));
    }

    private void mergeRemaining(long key, boolean waits) throws IOException {
        RepeatedRows.Stored stored = repeated.last(key);
        RowData row = stored == null ? null : repeated.best(key, stored.row());
        if (events.isMerged(key) || !kept.settleDeletes(key, row, released, waits)) {
            return;
        }
        if (stored == null) {
            events.setMerged(key);
            merge.run(key, null);
        } else {
            mergeKey(key, stored.row(), stored.path(), stored.position());
        }
    }

    private void hashKeys(RowBatch batch) {
        if (highs.length < batch.size()) {
            highs = new long[batch.size()];
            lows = new long[batch.size()];
        }
        for (int i = 0; i < batch.size(); i++) {
            plan.storedKey.encode(batch.row(i));
            hasher.hash(plan.storedKey.bytes(), plan.storedKey.length());
            highs[i] = hasher.high();
            lows[i] = hasher.low();
        }
    }

    private void mergeKey(long key, RowData row, String path, long position) throws IOException {
        events.setMerged(key);
        merge.run(key, repeated.best(key, row));
        if (merge.outcome() == Outcome.UNCHANGED) {
            return;
        }
        RowCollector target = merge.outcome() == Outcome.UNDECIDED ? undecided : replaced;
        target.add(path, position);
        repeated.addPositions(key, target);
        if (merge.outcome() == Outcome.PUT) {
            preImages.add(path, position);
            postImages.add(merge.rowHandle());
        }
    }

    @Override
    public void close() throws IOException {
        try (repeated;
                released) {
            postImages.close();
        }
    }
}
