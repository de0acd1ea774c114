package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.common.BadRowException;
import io.deltaj.flink.data.merge.EventNote;
import io.deltaj.flink.data.merge.EventNote.Place;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.BadRows;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.merge.EventBuffer;
import io.deltaj.flink.sink.upsert.merge.EventBuffer.Effect;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.io.IOException;

/**
 * Holds a log's deletes back from a {@link ReplacingWriter} until the flush, with the later events
 * of their keys. If the table meanwhile gets its first row with kept values, they go to the {@link
 * MergingWriter} instead, because that row may need the values of one that they delete.
 */
final class DeleteHolder implements KeyedWriter {
    private final ReplacingWriter writer;
    private final InputKeys keys;
    private final BadRows badRows;
    private final EventBuffer events;
    private final LongHashTable heldKeys;
    private long placed;

    DeleteHolder(WriterContext context, InputKeys keys, ReplacingWriter writer) throws IOException {
        this.writer = writer;
        this.keys = keys;
        this.badRows = context.badRows();
        this.events = new EventBuffer(context.rowType(), context.resources().divide(8));
        this.heldKeys = new LongHashTable(context.resources().temporaryDirectory());
    }

    /** Takes a delete, or the first half of an update. */
    void hold(RowData row, Effect effect, @Nullable Place place) throws IOException {
        if (!keys.peek(row)) {
            writer.write(row, effect);
            return;
        }
        heldKeys.reserve(1);
        heldKeys.put(keys.hashed().high(), keys.hashed().low(), 1);
        events.add(keys.hashed(), row, effect, 0, EventNote.ofDelete(place));
        placed += place == null ? 0 : 1;
    }

    @Override
    public void write(RowData row, Effect effect) throws IOException {
        if (isHeld(row)) {
            events.add(keys.hashed(), row, effect, 0, EventNote.NONE);
        } else {
            writer.write(row, effect);
        }
    }

    @Override
    public void refusedUpdate(RowData row) throws IOException {
        if (isHeld(row)) {
            write(row, Effect.NONE);
        } else {
            writer.refusedUpdate(row);
        }
    }

    private boolean isHeld(RowData row) {
        return !events.isEmpty()
                && keys.peek(row)
                && heldKeys.get(keys.hashed().high(), keys.hashed().low()) != LongHashTable.ABSENT;
    }

    @Override
    public WriteResult flush(boolean endOfInput) throws IOException {
        release(
                writer,
                (row, effect, place) -> {
                    if (placed-- <= LocatedDeletes.LIMIT) {
                        writer.delete(row, effect, place);
                    } else {
                        writer.write(row, effect);
                    }
                });
        return writer.flush(endOfInput);
    }

    /** Flushes the events that are not held, and passes the others to another writer. */
    WriteResult handOver(MergingWriter successor) throws IOException {
        WriteResult rest = writer.flush(false);
        release(successor, successor::delete);
        return rest;
    }

    private interface PlacedDeletes {
        void accept(RowData row, Effect effect, Place place) throws IOException;
    }

    private void release(KeyedWriter target, PlacedDeletes deletes) throws IOException {
        events.forEach(
                event -> {
                    RowData row = events.row(event);
                    Effect effect = events.effect(event);
                    Place place = events.note(event).place();
                    if (place != null) {
                        deletes.accept(row, effect, place);
                    } else if (effect == Effect.NONE) {
                        target.refusedUpdate(row);
                    } else {
                        writeOrRefuse(target, row, effect);
                    }
                });
        events.clear();
        heldKeys.clear();
        placed = 0;
    }

    private void writeOrRefuse(KeyedWriter target, RowData row, Effect effect) throws IOException {
        try {
            target.write(row, effect);
        } catch (BadRowException bad) {
            if (row.getRowKind() == RowKind.UPDATE_AFTER) {
                target.refusedUpdate(row);
            }
            badRows.refuse(row, bad);
        }
    }

    @Override
    public void changeLayout(WriterContext changed) throws IOException {
        writer.changeLayout(changed);
    }

    @Override
    public long bufferedBytes() {
        return writer.bufferedBytes() + events.heapBytes() + heldKeys.heapBytes();
    }

    @Override
    public void dropCaches() throws IOException {
        writer.dropCaches();
    }

    @Override
    public void close() throws IOException {
        try (events;
                heldKeys) {
            writer.close();
        }
    }
}
