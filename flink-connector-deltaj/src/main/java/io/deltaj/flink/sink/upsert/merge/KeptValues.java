package io.deltaj.flink.sink.upsert.merge;

import io.deltaj.common.BadRowException;
import io.deltaj.flink.data.key.OrderEncoder;
import io.deltaj.flink.data.merge.EventNote;
import io.deltaj.flink.data.merge.EventNote.IfMissing;
import io.deltaj.flink.data.merge.EventNote.Place;
import io.deltaj.flink.options.DeltaOptions.Merge;
import io.deltaj.flink.sink.upsert.keys.LongList;
import io.deltaj.flink.sink.upsert.keys.RecordStore;
import io.deltaj.flink.sink.upsert.merge.EventBuffer.Effect;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/** Finds the values that puts keep: in their key's row, or in the row of the key that it was. */
@Internal
public final class KeptValues {
    private final MergePlan plan;
    private final EventBuffer events;
    private final EventSource source;
    private final DeletedRows deleted;

    /** The key for which {@link #overtaker} was found. */
    private long searchedKey = RecordStore.END;

    private long overtaker;
    private int layout = -1;

    public KeptValues(MergePlan plan, EventBuffer events, EventSource source) {
        this.plan = plan;
        this.events = events;
        this.source = source;
        this.deleted = source.deletedRows();
    }

    /**
     * Returns a put with its kept values, or null if no row has them. The key's own row comes
     * first: a key that is created while it has one is delivered again.
     */
    public @Nullable RowData fill(RowData put, EventNote note, @Nullable RowData row) {
        if (!plan.keeps(note) || (row == null && note.ifMissing() == IfMissing.TAKE_AS_IS)) {
            return put;
        }
        Place place = note.place();
        int[] columns = plan.columnsOf(note.kept());
        RowData from = row != null || place == null ? row : deleted.rowAt(place, layout(), columns);
        if (from == null) {
            return null;
        }
        if (note.former().isEmpty() || Arrays.stream(columns).noneMatch(from::isNullAt)) {
            return plan.rows.keeping(put, columns, from, columns);
        }
        int[] former = plan.formerColumns(put, note);
        if (row == null && place != null) {
            from =
                    deleted.rowAt(
                            place,
                            layout(),
                            IntStream.concat(Arrays.stream(columns), Arrays.stream(former))
                                    .toArray());
        }
        int[] origins = from == null ? null : origins(put, note, from, former);
        if (from == null || origins == null) {
            return note.ifMissing() == IfMissing.TAKE_AS_IS ? put : null;
        }
        return plan.rows.keeping(put, columns, from, origins);
    }

    /**
     * Returns the column that has each kept value, or null if that is uncertain. A source leaves
     * out no null, so a row that has one predates a rename, and has the value under the former
     * name. Without any such value, the table never had it or the put is delivered again.
     */
    private int @Nullable [] origins(RowData put, EventNote note, RowData row, int[] former) {
        int[] origins = plan.columnsOf(note.kept()).clone();
        // Newer columns have values in a row that is ahead of the put, and after a rename is
        // undone.
        boolean mayBeAhead =
                note.ifMissing() == IfMissing.SKIP || put.getRowKind() == RowKind.INSERT;
        BitSet taken = new BitSet();
        for (int i = 0; i < origins.length; i++) {
            int column = origins[i];
            if (!row.isNullAt(column)) {
                continue;
            }
            for (int other : former) {
                if (row.isNullAt(other)
                        || !typeOf(other).equals(typeOf(column))
                        || (other > column && mayBeAhead)) {
                    continue;
                }
                if (other > column || origins[i] != column || taken.get(other)) {
                    return null;
                }
                origins[i] = other;
                taken.set(other);
            }
        }
        return origins;
    }

    private LogicalType typeOf(int column) {
        return plan.rowType().getTypeAt(column).copy(true);
    }

    private int layout() {
        if (layout < 0) {
            layout = deleted.layoutOf(plan.table().metadata());
        }
        return layout;
    }

    /**
     * Follows a key's events, to give its deletes the rows that they remove.
     *
     * @param released takes the keys that awaited those rows
     * @param waits false to go on without a row that another key has yet to give
     * @return false if the key awaits such a row
     */
    boolean settleDeletes(long key, @Nullable RowData stored, LongList released, boolean waits)
            throws IOException {
        long last = events.lastPlaced(key);
        RowData row = stored;
        for (long event = events.first(key);
                event != RecordStore.END && event <= last;
                event = events.next(event)) {
            Effect effect = events.effect(event);
            EventNote note = events.note(event);
            Place place = note.place();
            if (effect == Effect.PUT) {
                if (waits && place != null && deleted.isOpen(place)) {
                    deleted.await(place, key);
                    return false;
                }
                row = after(event, note, row);
            } else if (effect != Effect.NONE) {
                long waiting =
                        place == null ? RecordStore.END : deleted.settle(place, row, layout());
                if (waiting != RecordStore.END) {
                    released.add(waiting);
                }
                row = effect == Effect.RETRACT && isUpdate(events.next(event)) ? row : null;
            }
        }
        return true;
    }

    private boolean isUpdate(long event) {
        return event != RecordStore.END && events.row(event).getRowKind() == RowKind.UPDATE_AFTER;
    }

    /** Returns the row after a put, or null if it is unknown. */
    private @Nullable RowData after(long event, EventNote note, @Nullable RowData row) {
        try {
            RowData put = fill(source.rowOf(event), note, row);
            if (put == null || row == null) {
                return put;
            }
            return plan.rule.prefers(plan.order.encode(put), plan.order.encode(row))
                    ? plan.rows.over(put, row)
                    : row;
        } catch (BadRowException refusedByTheMerge) {
            return null;
        }
    }

    /**
     * Whether a put that has no row to keep values from can be left out, because the source has
     * since deleted or replaced the whole row. That is how an update looks that is delivered again.
     */
    boolean isObsolete(long key, long event, byte[] order) {
        if (events.note(event).ifMissing() == IfMissing.SKIP) {
            return true;
        }
        if (searchedKey != key) {
            searchedKey = key;
            overtaker = RecordStore.END;
            for (long later = event; later != RecordStore.END; later = events.next(later)) {
                overtaker = replacesRow(later) ? later : overtaker;
            }
        }
        return event < overtaker
                && OrderEncoder.compare(plan.order.encode(source.rowOf(overtaker)), order) >= 0;
    }

    private boolean replacesRow(long event) {
        return switch (events.effect(event)) {
            case DELETE, RETRACT -> true;
            case PUT -> plan.rule.merge() == Merge.REPLACE && !plan.keeps(events.note(event));
            case NONE -> false;
        };
    }
}
