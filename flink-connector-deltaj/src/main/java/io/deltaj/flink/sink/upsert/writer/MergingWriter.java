package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.common.BadRowException;
import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.mark.MarkFile;
import io.deltaj.flink.data.merge.MergeInput;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.flink.data.write.ChangeWriter;
import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.sink.committable.Hint;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.hint.RowCollector;
import io.deltaj.flink.sink.upsert.hint.RowSet;
import io.deltaj.flink.sink.upsert.keys.ChangedKeys;
import io.deltaj.flink.sink.upsert.merge.ChangeRules;
import io.deltaj.flink.sink.upsert.merge.EventBuffer;
import io.deltaj.flink.sink.upsert.merge.EventBuffer.Effect;
import io.deltaj.flink.sink.upsert.merge.EventSource;
import io.deltaj.flink.sink.upsert.merge.KeyMerge;
import io.deltaj.flink.sink.upsert.merge.KeyMerge.Outcome;
import io.deltaj.flink.sink.upsert.merge.MergePlan;
import io.deltaj.flink.sink.upsert.merge.MergeResult;
import io.deltaj.flink.sink.upsert.merge.Merger;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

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

    /** The pending flushes that left keys to the committer. */
    private final Set<Long> undecidedFlushes = new HashSet<>();

    private WriterContext context;
    private MergeOutput output;

    MergingWriter(WriterContext context, ChangeRules rules, InputKeys keys, RowFinder finder)
            throws IOException {
        this.rules = rules;
        this.keys = keys;
        this.finder = finder;
        this.context = context;
        this.output = new MergeOutput(context, rules, finder.table());
        this.events = new EventBuffer(context.rowType(), context.resources().divide(2));
        this.changedKeys = new LastOperations(context.resources().temporaryDirectory());
        this.marks = new ShardMarks(context);
    }

    @Override
    public void changeLayout(WriterContext changed) throws IOException {
        MergeOutput outdated = output;
        context = changed;
        output = new MergeOutput(changed, rules, finder.table());
        outdated.close();
        keys.clear(changed.metadata());
    }

    @Override
    public void write(RowData row, Effect effect) throws IOException {
        keys.take(row, effect == Effect.PUT);
        events.add(keys.hashed(), row, effect, 0);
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
        Source source =
                new Source(search, !plan.rule().ignoresTable() && !search.canRead(stored.rows()));
        MergeResult result;
        MarkFile newMarks;
        try (MarkFile.Writer markFile = source.markFile;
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
                            source.lacksStoredRows ? new RowSet() : stored.rows(),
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
        if (source.lacksStoredRows) {
            result = result.withUndecided(rowsToMerge(search, all));
        }
        Hint hint =
                search.merged(
                        changedKeys.toChangedKeys(result.written(), keys.ranges()),
                        files,
                        result,
                        source.certain);
        return new WriteResult.Upserted(
                files.stream().map(FileVersion::entry).toList(), List.of(), hint, input);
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

    @Override
    public void close() throws IOException {
        try (events;
                changedKeys;
                marks) {
            output.close();
        }
    }

    /** The events of one flush. It keeps what the committer needs to merge a key again. */
    private final class Source implements EventSource {
        private final MergePlan plan = output.plan;
        private final MarkFile.Writer markFile =
                new MarkFile.Writer(context.log(), plan.markScope());
        private final long expiry = rules.expiry();
        private final boolean rejects = RuleOptions.rejects(context.spec().options());
        private final boolean indexed;
        private final boolean knowsPendingFlush;
        private final boolean lacksStoredRows;

        /** False once a key is left undecided whose row the committer may delete or change. */
        private boolean certain = true;

        Source(RowSearch search, boolean lacksStoredRows) {
            this.indexed = search.hasIndex();
            this.knowsPendingFlush = !search.pendingFlushes().isEmpty();
            this.lacksStoredRows = lacksStoredRows;
        }

        @Override
        public RowData rowOf(long event) {
            RowData row = events.row(event);
            if (events.effect(event) == Effect.PUT && !plan.rule().isPartial()) {
                output.input.checkDeclared(row);
            }
            return output.input.convert(row);
        }

        @Override
        public void checkStorable(RowData row) {
            output.decided.check(row);
        }

        @Override
        public void refuse(long event, BadRowException cause) throws IOException {
            context.badRows().refuse(events.row(event), cause);
        }

        @Override
        public boolean doubtsStoredRows() {
            return !finder.isCertain();
        }

        @Override
        public boolean mayLackPuts() {
            return doubtsStoredRows() || !undecidedFlushes.isEmpty();
        }

        @Override
        public boolean followsPendingFlush() {
            return knowsPendingFlush || doubtsStoredRows();
        }

        @Override
        public boolean mayBeMergedAgain() {
            return true;
        }

        @Override
        public boolean lacksStoredRows() {
            return lacksStoredRows;
        }

        @Override
        public void merged(KeyMerge key) throws IOException {
            RowData delete = key.deleteToRemember();
            if (delete != null) {
                markFile.add(plan.newMark(delete, expiry));
            }
            if (key.outcome() == Outcome.UNDECIDED) {
                key.forEachEvent(
                        event -> {
                            certain &=
                                    events.effect(event) == Effect.PUT && !plan.rule().isPartial();
                            keep(event, output.undecided);
                        });
            } else if (key.outcome() != Outcome.UNCHANGED) {
                key.forEachEvent(event -> keepDecided(key, event));
                if (indexed && key.outcome() == Outcome.PUT) {
                    changedKeys.put(events.high(key.key()), events.low(key.key()), key.rowHandle());
                } else if (indexed) {
                    changedKeys.delete(events.high(key.key()), events.low(key.key()));
                }
            }
        }

        /**
         * Unless the rule is partial, the winning put is in a data file. The puts before it matter
         * only if the commit rejects it, or if it is the lowest and falls below another job's
         * delete.
         */
        private void keepDecided(KeyMerge key, long event) throws IOException {
            if (plan.rule().isPartial()
                    || events.effect(event) != Effect.PUT
                    || ((rejects || plan.rule().merge() == Merge.FIRST)
                            && key.isOvertaken(event))) {
                keep(event, output.decided);
            }
        }

        private void keep(long event, ChangeWriter file) throws IOException {
            RowData row = rowOf(event);
            if (events.effect(event) != Effect.PUT) {
                file.write(plan.asDelete(row), ChangeType.DELETE);
            } else {
                file.write(
                        row,
                        row.getRowKind() == RowKind.INSERT
                                ? ChangeType.INSERT
                                : ChangeType.UPDATE_POSTIMAGE);
            }
        }
    }
}
