package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.flink.data.mark.MarkFile;
import io.deltaj.flink.data.merge.EventNote;
import io.deltaj.flink.data.merge.EventNote.Place;
import io.deltaj.flink.data.merge.MergeInput;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.sink.committable.Hint;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.RowOrigin;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.hint.RowCollector;
import io.deltaj.flink.sink.upsert.hint.RowSet;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.merge.ChangeRules;
import io.deltaj.flink.sink.upsert.merge.EventBuffer;
import io.deltaj.flink.sink.upsert.merge.EventBuffer.Effect;
import io.deltaj.flink.sink.upsert.merge.MergePlan;
import io.deltaj.flink.sink.upsert.merge.MergeResult;
import io.deltaj.flink.sink.upsert.merge.Merger;
import io.deltaj.flink.sink.upsert.writer.FlushEvents.Trust;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Applies a merge rule. It buffers the input until the flush, and then merges it with the stored
 * rows. Only the rows that win reach a data file, and a flush in which all lose is empty.
 */
final class MergingWriter implements KeyedWriter {
    private final ChangeRules rules;
    private final InputKeys keys;
    private final RowFinder finder;
    private final EventBuffer events;
    private final LastOperations changedKeys;
    private final ShardMarks marks;
    private final RecentDeletes deletes;

    /** The pending flushes that left keys to the committer. */
    private final Set<Long> undecidedFlushes = new HashSet<>();

    private WriterContext context;
    private MergeOutput output;

    /** Whether an unflushed put continues a row that this flush deletes, or may yet. */
    private boolean changesKey;

    MergingWriter(
            WriterContext context,
            ChangeRules rules,
            InputKeys keys,
            RowFinder finder,
            RecentDeletes deletes)
            throws IOException {
        this.rules = rules;
        this.keys = keys;
        this.finder = finder;
        this.context = context;
        this.output = new MergeOutput(context, rules, finder.table(), false);
        this.events = new EventBuffer(context.rowType(), context.resources().divide(2));
        this.changedKeys = new LastOperations(context.resources().temporaryDirectory());
        this.marks = new ShardMarks(context);
        this.deletes = deletes;
    }

    @Override
    public void changeLayout(WriterContext changed) throws IOException {
        context = changed;
        reopenOutput(output.plan.rule().keeps());
        keys.clear(changed.metadata());
    }

    /** The output has no rows between flushes. */
    private void reopenOutput(boolean keeps) throws IOException {
        MergeOutput outdated = output;
        output = new MergeOutput(context, rules, finder.table(), keeps);
        outdated.close();
    }

    @Override
    public void write(RowData row, Effect effect) throws IOException {
        keys.take(row, effect == Effect.PUT);
        events.add(keys.hashed(), row, effect, 0, EventNote.NONE);
    }

    /** Takes a delete, or the first half of an update, that has a place in the source's log. */
    void delete(RowData row, Effect effect, Place place) throws IOException {
        keys.take(row, false);
        events.add(
                keys.hashed(),
                row,
                effect,
                0,
                deletes.delete(keys.encoded(), place, effect == Effect.RETRACT));
    }

    /** Takes a put in which some fields keep their stored values. */
    void putKeeping(RowData row, RowOrigin origin, @Nullable Place place) throws IOException {
        if (!output.plan.rule().keeps()) {
            reopenOutput(true);
        }
        keys.take(row, true);
        if (place != null && row.getRowKind() == RowKind.INSERT) {
            deletes.recall(context.log(), place);
        }
        EventNote note =
                deletes.put(
                                keys.encoded(),
                                row.getRowKind(),
                                output.physicalNames(origin.unchanged()),
                                place,
                                origin.repeated())
                        .withFormer(output.physicalNames(origin.former()));
        Place continued = note.place();
        changesKey |=
                continued != null
                        && (deletes.rows().isOpen(continued) || !deletes.rows().has(continued));
        events.add(keys.hashed(), row, Effect.PUT, 0, note);
    }

    @Override
    public void refusedUpdate(RowData row) throws IOException {
        if (!events.isEmpty() && keys.peek(row)) {
            write(row, Effect.NONE);
        }
    }

    @Override
    public WriteResult flush(boolean endOfInput) throws IOException {
        WriteResult result =
                events.isEmpty() ? NOTHING : merge(finder.search(keys.range(), endOfInput));
        events.clear();
        changedKeys.clear();
        deletes.rows().endMerge();
        changesKey = false;
        keys.clear(context.metadata());
        return result;
    }

    private WriteResult merge(RowSearch search) throws IOException {
        MergePlan plan = output.plan;
        ChangedKeys all = events.seal(keys.ranges());
        RowCollector stored = new RowCollector();
        search.visit(
                all,
                (path, row, key) -> {
                    stored.add(path, row);
                    events.countStoredRows(key, 1);
                });
        undecidedFlushes.retainAll(search.pendingFlushes());
        Trust trust = trustIn(search, stored.rows());
        FlushEvents source =
                new FlushEvents(
                        context,
                        output,
                        events,
                        deletes.rows(),
                        trust,
                        search.hasIndex() ? changedKeys : null,
                        rules.expiry());
        MergeResult result;
        MarkFile newMarks;
        try (MarkFile.Writer markFile = source.markFile();
                Merger merger =
                        new Merger(
                                plan,
                                keys.hashed(),
                                events,
                                source,
                                marks.at(search, plan, keys.range()),
                                output.rows,
                                context.resources().temporaryDirectory())) {
            result =
                    merger.run(
                            all,
                            trust.lacksStoredRows() ? new RowSet() : stored.rows(),
                            search::entryOf);
            newMarks = markFile.finish(search.flushId()).orElse(null);
        }
        List<FileVersion> files =
                result.written().files().stream()
                        .map(
                                file ->
                                        new FileVersion(
                                                context.log(),
                                                finder.table().tag().write(file, keys.range())))
                        .toList();
        MergeInput input =
                new MergeInput(
                        search.flushId(),
                        plan.rule(),
                        output.decided.flush(),
                        output.undecided.flush(),
                        newMarks);
        if (files.isEmpty() && input.eventFiles().isEmpty() && newMarks == null) {
            search.end();
            return NOTHING;
        }
        marks.addPending(newMarks);
        if (!input.undecided().isEmpty()) {
            undecidedFlushes.add(search.flushId());
        }
        if (trust.lacksStoredRows()) {
            result = result.withUndecided(rowsToMerge(search, all));
        }
        Hint hint =
                search.merged(
                        changedKeys.toChangedKeys(result.written(), keys.ranges()),
                        files,
                        result,
                        source.isCertain());
        return new WriteResult.Upserted(
                files.stream().map(FileVersion::entry).toList(), List.of(), hint, input);
    }

    private Trust trustIn(RowSearch search, RowSet stored) {
        boolean doubts = !finder.isCertain();
        boolean mayLackPuts = doubts || !undecidedFlushes.isEmpty();
        // The committer can follow a row to its new key only if it merges the old key too.
        boolean lacksRows =
                (changesKey && mayLackPuts)
                        || (!output.plan.rule().ignoresTable() && !search.canRead(stored));
        return new Trust(
                doubts, mayLackPuts, doubts || !search.pendingFlushes().isEmpty(), lacksRows);
    }

    /**
     * Leaves out the keys whose events were all refused, or the committer would delete their rows.
     */
    private RowSet rowsToMerge(RowSearch search, ChangedKeys keys) throws IOException {
        RowCollector rows = new RowCollector();
        search.visit(
                keys,
                (path, row, key) -> {
                    if (events.hasEffect(key)) {
                        rows.add(path, row);
                    }
                });
        return rows.rows();
    }

    @Override
    public long bufferedBytes() {
        return events.heapBytes() + changedKeys.heapBytes();
    }

    /** Clearing an empty buffer shrinks it. */
    @Override
    public void dropCaches() throws IOException {
        events.clear();
        changedKeys.shrink();
    }

    @Override
    public void close() throws IOException {
        try (events;
                changedKeys;
                marks) {
            output.close();
        }
    }
}
