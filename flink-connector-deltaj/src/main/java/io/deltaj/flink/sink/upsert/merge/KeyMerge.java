package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.common.BadRowException;
import io.deltaj.common.Internal;
import io.deltaj.flink.data.key.OrderEncoder;
import io.deltaj.flink.data.merge.MergeRule;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.flink.sink.upsert.keys.RecordStore;
import io.deltaj.flink.sink.upsert.merge.EventBuffer.Effect;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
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

    /** The key's events. Those that were refused or ignored are overwritten with END. */
    private long[] chain = new long[4];

    private int length;
    private long key;
    private Outcome outcome = Outcome.UNCHANGED;
    private boolean lostAny;

    // The key's state after the events so far.
    private @Nullable RowData row;
    private byte[] order = {};
    private byte @Nullable [] mark;
    private @Nullable RowData deleteToRemember;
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
            TableWriter output) {
        this.plan = plan;
        this.rule = plan.rule;
        this.events = events;
        this.source = source;
        this.marks = marks;
        this.output = output;
    }

    /** Takes the key's last event, and its row as {@link MergePlan#stored} reads it. */
    void run(long lastEvent, @Nullable RowData stored) throws IOException {
        key = lastEvent;
        load();
        outcome = source.lacksStoredRows() ? Outcome.UNDECIDED : Outcome.UNCHANGED;
        lostAny = false;
        row = stored;
        order = stored == null ? order : plan.storedOrder.encode(stored);
        mark = null;
        deleteToRemember = null;
        rowHandle = NO_ROW;
        boolean hasMark = false;
        for (int i = 0; i < length; i++) {
            if (isIgnored(i)) {
                chain[i] = RecordStore.END;
                continue;
            }
            try {
                RowData event = source.rowOf(chain[i]);
                if (!hasMark) {
                    mark = plan.markOf(event, marks);
                    hasMark = true;
                }
                if (events.effect(chain[i]) == Effect.PUT) {
                    put(event, i == length - 1);
                } else {
                    delete(event);
                }
            } catch (BadRowException bad) {
                source.refuse(chain[i], bad);
                chain[i] = RecordStore.END;
            }
        }
        finish(stored != null);
    }

    private void load() {
        length = 0;
        for (long event = key; event != RecordStore.END; event = events.previous(event)) {
            length++;
        }
        if (chain.length < length) {
            chain = new long[length];
        }
        long event = key;
        for (int i = length - 1; i >= 0; i--, event = events.previous(event)) {
            chain[i] = event;
        }
    }

    /** The first half of an update must not delete what the second half keeps or loses to. */
    private boolean isIgnored(int i) {
        Effect effect = events.effect(chain[i]);
        return effect == Effect.NONE
                || (effect == Effect.RETRACT
                        && i + 1 < length
                        && events.row(chain[i + 1]).getRowKind() == RowKind.UPDATE_AFTER);
    }

    private void put(RowData event, boolean isLast) throws IOException {
        if (outcome == Outcome.UNDECIDED) {
            source.checkStorable(event);
            return;
        }
        try {
            byte[] eventOrder = plan.order.encode(event);
            boolean wins = row == null || rule.prefers(eventOrder, order);
            RowData merged =
                    mark != null && OrderEncoder.compare(eventOrder, mark) < 0
                            ? null
                            : merge(event, wins);
            if (merged == null) {
                lose(event);
                return;
            }
            if (isLast) {
                rowHandle = output.write(merged);
            } else {
                output.check(merged);
            }
            row = merged;
            order = wins ? eventOrder : order;
            outcome = Outcome.PUT;
        } catch (BadRowException bad) {
            if (!rule.isPartial() || !source.doubtsStoredRows()) {
                throw bad;
            }
            source.checkStorable(event);
            outcome = Outcome.UNDECIDED;
        }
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
    private void lose(RowData event) {
        if (rule.isPartial()) {
            source.checkStorable(event);
        } else {
            output.check(plan.rows.alone(event));
        }
        lostAny = true;
    }

    private void delete(RowData event) {
        byte[] eventOrder = plan.order.encode(event);
        if (rule.isOrdered() && plan.order.isNull(eventOrder)) {
            throw plan.deleteWithoutOrder();
        }
        source.checkStorable(plan.asDelete(event));
        boolean isLatest = mark == null || OrderEncoder.compare(eventOrder, mark) > 0;
        boolean wins = row == null ? isLatest : OrderEncoder.compare(eventOrder, order) >= 0;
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

    private void finish(boolean hadRow) throws IOException {
        if (outcome == Outcome.PUT && rowHandle == NO_ROW) {
            rowHandle = output.write(Objects.requireNonNull(row));
        } else if (outcome == Outcome.UNCHANGED
                && lostAny
                && hadRow
                && rule.merge() == Merge.FIRST
                && source.doubtsStoredRows()) {
            // A pending delete may yet remove the row that these events lost to.
            outcome = Outcome.UNDECIDED;
        }
        source.merged(this);
    }

    public Outcome outcome() {
        return outcome;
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
        for (int i = 0; i < length; i++) {
            if (chain[i] != RecordStore.END) {
                visitor.accept(chain[i]);
            }
        }
    }

    /** Returns the key's last event. */
    public long key() {
        return key;
    }
}
