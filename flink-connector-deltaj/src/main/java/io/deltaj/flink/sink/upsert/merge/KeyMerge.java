package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.common.BadRowException;
import io.deltaj.common.Internal;
import io.deltaj.flink.data.key.OrderEncoder;
import io.deltaj.flink.data.merge.EventNote;
import io.deltaj.flink.data.merge.MergeRule;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.flink.sink.upsert.keys.RecordStore;
import io.deltaj.flink.sink.upsert.merge.EventBuffer.Effect;

import org.apache.flink.table.data.RowData;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Objects;

/**
 * Applies one key's events, in their order of arrival, to its stored row and its remembered delete.
 * It writes the row that results, if there is a new one. The object is reused for the next key.
 */
@Internal
public final class KeyMerge {
    private static final long NO_ROW = -1;

    private final MergePlan plan;
    private final MergeRule rule;
    private final EventBuffer events;
    private final EventSource source;
    private final @Nullable MarkIndex marks;
    private final TableWriter output;
    private final KeptValues kept;

    private long key;
    private @Nullable RowData storedRow;
    private Outcome outcome = Outcome.UNCHANGED;

    // The key's state after the events so far.
    private @Nullable RowData row;
    private byte[] order = {};
    private byte @Nullable [] mark;
    private @Nullable RowData deleteToRemember;
    private long lastWinner;
    private long rowHandle;

    /** What becomes of a key. */
    public enum Outcome {
        UNCHANGED,
        PUT,
        DELETED,
        /** The committer must apply the events. */
        UNDECIDED
    }

    KeyMerge(
            MergePlan plan,
            EventBuffer events,
            EventSource source,
            @Nullable MarkIndex marks,
            TableWriter output,
            KeptValues kept) {
        this.plan = plan;
        this.rule = plan.rule;
        this.events = events;
        this.source = source;
        this.marks = marks;
        this.output = output;
        this.kept = kept;
    }

    /** Takes the key's last event, and its row as {@link MergePlan#stored} reads it. */
    void run(long lastEvent, @Nullable RowData stored) throws IOException {
        key = lastEvent;
        outcome = source.lacksStoredRows() ? Outcome.UNDECIDED : Outcome.UNCHANGED;
        lastWinner = RecordStore.END;
        storedRow = stored;
        row = stored;
        order = stored == null ? order : plan.storedOrder.encode(stored);
        mark = null;
        deleteToRemember = null;
        rowHandle = NO_ROW;
        boolean hasMark = false;
        long lastUpdate = -1;
        for (long event = events.first(key); event != RecordStore.END; event = events.next(event)) {
            Effect effect = events.effect(event);
            if (effect == Effect.RETRACT && lastUpdate < 0) {
                lastUpdate = events.lastUpdateFrom(event);
            }
            // The first half of an update must not delete what the second half keeps or loses to.
            if (effect == Effect.NONE || (effect == Effect.RETRACT && event < lastUpdate)) {
                events.discard(event);
                continue;
            }
            try {
                RowData values = source.rowOf(event);
                if (!hasMark) {
                    mark = plan.markOf(values, marks);
                    hasMark = true;
                }
                if (effect == Effect.PUT) {
                    put(event, values);
                } else {
                    delete(values);
                }
            } catch (BadRowException bad) {
                source.refuse(event, bad);
                events.discard(event);
            }
        }
        if (outcome == Outcome.PUT && rowHandle == NO_ROW) {
            rowHandle = output.write(Objects.requireNonNull(row));
        }
        source.merged(this);
    }

    private void put(long event, RowData given) throws IOException {
        EventNote note = events.note(event);
        boolean keeps = plan.keeps(note);
        if (outcome == Outcome.UNDECIDED) {
            checkUnwritten(given, keeps);
            return;
        }
        RowData filled = keeps ? kept.fill(given, note, row) : given;
        RowData values = filled == null ? given : filled;
        try {
            byte[] eventOrder = plan.order.encode(values);
            if (mark != null && OrderEncoder.compare(eventOrder, mark) < 0) {
                checkUnwritten(given, keeps);
                return;
            }
            if (filled == null) {
                putWithoutRow(event, given, eventOrder);
                return;
            }
            boolean wins = row == null || rule.prefers(eventOrder, order);
            if (mayYetBeFirst(wins)) {
                checkUnwritten(given, keeps);
                outcome = Outcome.UNDECIDED;
                return;
            }
            RowData merged = merge(values, wins);
            if (merged == null) {
                checkUnwritten(given, keeps);
                return;
            }
            if (event == key) {
                rowHandle = output.write(merged);
            } else {
                output.check(merged);
            }
            row = merged;
            order = wins ? eventOrder : order;
            lastWinner = event;
            outcome = Outcome.PUT;
        } catch (BadRowException bad) {
            if (!(keeps ? source.mayLackPuts() : rule.isPartial() && source.doubtsStoredRows())) {
                throw bad;
            }
            source.checkStorable(given);
            outcome = Outcome.UNDECIDED;
        }
    }

    /** Takes a put that keeps values, while its key has no row that tells them. */
    private void putWithoutRow(long event, RowData values, byte[] eventOrder) {
        source.checkStorable(values);
        if (source.mayLackPuts()) {
            outcome = Outcome.UNDECIDED;
        } else if (!kept.isObsolete(key, event, eventOrder)) {
            EventNote note = events.note(event);
            throw row == null
                    ? plan.nothingToKeep(values, note)
                    : plan.unsureWhatToKeep(values, note);
        }
    }

    /**
     * Whether the loser between a put and the key's row could still be needed, because a pending
     * delete may remove the winner.
     */
    private boolean mayYetBeFirst(boolean putWins) {
        return rule.merge() == Merge.FIRST
                && row != null
                && (outcome == Outcome.PUT ? rule.isOrdered() : !putWins)
                && source.doubtsStoredRows();
    }

    private @Nullable RowData merge(RowData event, boolean wins) {
        RowData current = row;
        if (wins) {
            return current == null ? plan.rows.alone(event) : plan.rows.over(event, current);
        }
        if (!rule.isPartial()) {
            return null;
        }
        source.checkStorable(event);
        return plan.rows.under(event, Objects.requireNonNull(current));
    }

    /** Whether a row is bad must not depend on when it arrives, so a loser is checked too. */
    private void checkUnwritten(RowData event, boolean keeps) {
        if (keeps || rule.isPartial()) {
            source.checkStorable(event);
        } else {
            output.check(plan.rows.alone(event));
        }
    }

    private void delete(RowData event) {
        byte[] eventOrder = plan.order.encode(event);
        if (rule.isOrdered() && plan.order.isNull(eventOrder)) {
            throw plan.deleteWithoutOrder();
        }
        source.checkStorable(plan.asDelete(event));
        int againstMark = mark == null ? 1 : OrderEncoder.compare(eventOrder, mark);
        boolean isLatest = againstMark > 0;
        boolean wins = row == null ? isLatest : OrderEncoder.compare(eventOrder, order) >= 0;
        if (rule.isOrdered() && leavesDeleteUndecided(wins, againstMark)) {
            outcome = Outcome.UNDECIDED;
        }
        // A row that beat the delete keeps older puts out by itself, unless the rule takes them.
        if (rule.isOrdered()
                && isLatest
                && (wins || rule.merge() != Merge.REPLACE || outcome == Outcome.UNDECIDED)) {
            mark = eventOrder;
            deleteToRemember = event;
        }
        if (wins && outcome != Outcome.UNDECIDED) {
            row = null;
            outcome = Outcome.DELETED;
        }
    }

    private boolean leavesDeleteUndecided(boolean wins, int againstMark) {
        boolean first = rule.merge() == Merge.FIRST;
        if (outcome == Outcome.PUT) {
            // The put may have lowered the row's order for this delete. Merging them again takes
            // both in their order, which the files of a decided key do not keep.
            return first && source.mayBeMergedAgain();
        }
        if (outcome != Outcome.UNCHANGED || wins) {
            return false;
        }
        if (first && againstMark > 0) {
            // Until the delete is remembered, another job may put an older row in this one's place.
            return source.mayBeMergedAgain();
        }
        if (rule.isPartial() && againstMark > 0) {
            // A pending put that only filled this row becomes a row of its own if others delete
            // this one.
            return source.followsPendingFlush();
        }
        // A row that the delete would remove may be on its way into the table.
        return (row == null ? againstMark == 0 : first) && source.mayLackPuts();
    }

    public Outcome outcome() {
        return outcome;
    }

    /** Returns the row that the key had before its events. */
    public @Nullable RowData storedRow() {
        return storedRow;
    }

    /** Returns the new row's handle in the output, if the outcome is a put. */
    public long rowHandle() {
        return rowHandle;
    }

    /** Returns the key's greatest delete, if it is news. */
    public @Nullable RowData deleteToRemember() {
        return deleteToRemember;
    }

    /** Visits the events that were neither refused nor ignored. */
    public void forEachEvent(ThrowingConsumer<Long, IOException> visitor) throws IOException {
        for (long event = events.first(key); event != RecordStore.END; event = events.next(event)) {
            if (events.effect(event) != Effect.NONE) {
                visitor.accept(event);
            }
        }
    }

    /** Whether a later put has made the key's new row. */
    public boolean isOvertaken(long event) {
        return outcome == Outcome.PUT && event < lastWinner;
    }

    /** Returns the key's last event. */
    public long key() {
        return key;
    }
}
