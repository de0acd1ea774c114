package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.common.BadRowException;
import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.mark.MarkFile;
import io.deltaj.flink.data.merge.EventNote;
import io.deltaj.flink.data.merge.EventWriter;
import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.sink.mode.BadRows;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.merge.DeletedRows;
import io.deltaj.flink.sink.upsert.merge.EventBuffer;
import io.deltaj.flink.sink.upsert.merge.EventBuffer.Effect;
import io.deltaj.flink.sink.upsert.merge.EventSource;
import io.deltaj.flink.sink.upsert.merge.KeptValues;
import io.deltaj.flink.sink.upsert.merge.KeyMerge;
import io.deltaj.flink.sink.upsert.merge.KeyMerge.Outcome;
import io.deltaj.flink.sink.upsert.merge.MergePlan;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.io.IOException;

/** The events of one flush. It keeps what the committer needs to merge a key again. */
final class FlushEvents implements EventSource {
    private final BadRows badRows;
    private final MergeOutput output;
    private final MergePlan plan;
    private final EventBuffer events;
    private final DeletedRows deletedRows;
    private final KeptValues kept;
    private final Trust trust;
    private final @Nullable LastOperations changedKeys;
    private final MarkFile.Writer markFile;
    private final long expiry;
    private final boolean rejects;

    private boolean certain = true;

    /**
     * The row from which the next event of the current key keeps values, if it is the stored one.
     */
    private @Nullable RowData base;

    /** How far the stored rows can be trusted, in the terms of {@link EventSource}. */
    record Trust(
            boolean doubtsStoredRows,
            boolean mayLackPuts,
            boolean followsPendingFlush,
            boolean lacksStoredRows) {}

    /**
     * @param changedKeys takes the keys that are put or deleted, if an index needs them
     * @param expiry when the flush's deletes are forgotten
     */
    FlushEvents(
            WriterContext context,
            MergeOutput output,
            EventBuffer events,
            DeletedRows deletedRows,
            Trust trust,
            @Nullable LastOperations changedKeys,
            long expiry) {
        this.badRows = context.badRows();
        this.output = output;
        this.plan = output.plan;
        this.events = events;
        this.deletedRows = deletedRows;
        this.trust = trust;
        this.changedKeys = changedKeys;
        this.markFile = new MarkFile.Writer(context.log(), plan.markScope());
        this.expiry = expiry;
        this.rejects = RuleOptions.rejects(context.spec().options());
        this.kept = new KeptValues(plan, events, this);
    }

    /** Returns the file of the deletes to remember, which the caller must close. */
    MarkFile.Writer markFile() {
        return markFile;
    }

    /** Returns false if the committer may give a key another row than later flushes expect. */
    boolean isCertain() {
        return certain;
    }

    @Override
    public RowData rowOf(long event) {
        RowData row = events.row(event);
        if (events.effect(event) == Effect.PUT
                && !plan.rule().isPartial()
                && !events.note(event).keeps()) {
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
        badRows.refuse(events.row(event), cause);
    }

    @Override
    public boolean doubtsStoredRows() {
        return trust.doubtsStoredRows();
    }

    @Override
    public boolean mayLackPuts() {
        return trust.mayLackPuts();
    }

    @Override
    public boolean followsPendingFlush() {
        return trust.followsPendingFlush();
    }

    @Override
    public boolean mayBeMergedAgain() {
        return true;
    }

    @Override
    public boolean lacksStoredRows() {
        return trust.lacksStoredRows();
    }

    @Override
    public DeletedRows deletedRows() {
        return deletedRows;
    }

    @Override
    public void merged(KeyMerge key) throws IOException {
        RowData delete = key.deleteToRemember();
        if (delete != null) {
            markFile.add(plan.newMark(delete, expiry));
        }
        base = trust.mayLackPuts() ? null : key.storedRow();
        if (key.outcome() == Outcome.UNDECIDED) {
            key.forEachEvent(
                    event -> {
                        certain &=
                                events.effect(event) == Effect.PUT
                                        && !plan.rule().buildsOnStoredRows();
                        keep(event, output.undecided);
                    });
        } else if (key.outcome() != Outcome.UNCHANGED) {
            key.forEachEvent(event -> keepDecided(key, event));
            if (changedKeys != null && key.outcome() == Outcome.PUT) {
                changedKeys.put(events.high(key.key()), events.low(key.key()), key.rowHandle());
            } else if (changedKeys != null) {
                changedKeys.delete(events.high(key.key()), events.low(key.key()));
            }
        }
    }

    /**
     * Unless the rule builds on stored rows, the winning put is in a data file. The puts before it
     * matter only if the commit rejects it, or if it is the lowest and falls below another job's
     * delete.
     */
    private void keepDecided(KeyMerge key, long event) throws IOException {
        if (plan.rule().buildsOnStoredRows()
                || events.effect(event) != Effect.PUT
                || ((rejects || plan.rule().merge() == Merge.FIRST) && key.isOvertaken(event))) {
            keep(event, output.decided);
        }
    }

    /**
     * A put is stored with the values that it keeps, where they come from outside its key's events.
     * So it can be committed even if another writer deletes that row meanwhile.
     */
    private void keep(long event, EventWriter file) throws IOException {
        RowData row = rowOf(event);
        EventNote note = events.note(event);
        RowData from = base;
        base = null;
        if (events.effect(event) != Effect.PUT) {
            file.write(plan.asDelete(row), ChangeType.DELETE, note);
            return;
        }
        ChangeType type =
                row.getRowKind() == RowKind.INSERT
                        ? ChangeType.INSERT
                        : ChangeType.UPDATE_POSTIMAGE;
        RowData filled = note.keeps() ? kept.fill(row, note, from) : null;
        certain &= !(note.keeps() && trust.mayLackPuts());
        if (filled == null) {
            file.write(row, type, note);
        } else {
            file.write(filled, type, note.filled());
        }
    }
}
