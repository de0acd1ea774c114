package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.common.BadRowException;
import io.deltaj.common.Internal;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.merge.EventNote.Place;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.ModeWriter;
import io.deltaj.flink.sink.mode.RowOrigin;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.mode.WriterMemory;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.merge.ChangeRules;
import io.deltaj.flink.sink.upsert.merge.DeleteCondition;
import io.deltaj.flink.sink.upsert.merge.EventBuffer.Effect;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/**
 * Tells puts from deletes, and passes them to the writer for the sink's rule. That writer has the
 * {@link RowFinder} look up the rows that their keys have in the table. A sink without a rule
 * changes to the {@link MergingWriter} at its first row that keeps stored values.
 */
@Internal
public final class UpsertWriter implements ModeWriter {
    private final @Nullable DeleteCondition deleteWhen;
    private final RowFinder finder;
    private final ChangeRules rules;
    private final InputKeys keys;
    private final RecentDeletes deletes;

    private WriterContext context;
    private KeyedWriter writer;

    /** The place of the last change, if that is a delete whose row a put may continue. */
    private @Nullable Place trailingDelete;

    private UpsertWriter(WriterContext context, PrimaryKey key, ChangeRules rules)
            throws IOException {
        String condition = rules.deleteWhen();
        this.deleteWhen =
                condition == null
                        ? null
                        : new DeleteCondition(
                                context.log().root(),
                                condition,
                                context.rowType(),
                                context.spec().writeZone());
        this.context = context;
        this.rules = rules;
        this.deletes = new RecentDeletes(context.resources().temporaryDirectory());
        this.keys = new InputKeys(context, key);
        this.finder = new RowFinder(context, key, keys.hashed(), System::nanoTime);
        this.writer =
                rules.readsStoredRows()
                        ? new MergingWriter(context, rules, keys, finder, deletes)
                        : new ReplacingWriter(context, keys, finder, deletes.located());
    }

    /**
     * Opens a writer.
     *
     * @param shuffled whether it is certain to get only the keys of its own range
     */
    public static UpsertWriter open(
            WriterContext context, PrimaryKey key, ChangeRules rules, boolean shuffled)
            throws IOException {
        UpsertWriter writer = new UpsertWriter(context, key, rules);
        try {
            writer.finder.recoverFromSlowFill(shuffled);
            return writer;
        } catch (IOException | RuntimeException | Error e) {
            IOUtils.closeQuietly(writer);
            throw e;
        }
    }

    @Override
    public void changeLayout(WriterContext changed) throws IOException {
        context = changed;
        finder.changeLayout(changed);
        writer.changeLayout(changed);
    }

    @Override
    public void write(RowData row) throws IOException {
        trailingDelete = null;
        try {
            writer.write(row, effectOf(row));
        } catch (BadRowException bad) {
            refused(row);
            throw bad;
        }
    }

    @Override
    public void write(RowData row, RowOrigin origin) throws IOException {
        RowOrigin.Place at = origin.place();
        Place place = at == null ? null : new Place(at.millis(), at.offset());
        if (row.getRowKind() == RowKind.DELETE || row.getRowKind() == RowKind.UPDATE_BEFORE) {
            // A repeated delete may remove a later row, which must not pass its values on.
            Place trusted = origin.repeated() ? null : place;
            delete(row, effectOf(row), trusted);
            trailingDelete = trusted != null && lacksLargeValue(row) ? trusted : null;
        } else if (origin.unchanged().isEmpty()) {
            write(row);
        } else {
            trailingDelete = null;
            putKeeping(row, origin, place);
        }
    }

    /** A source that logs the whole old row has no need to leave values out of the new one. */
    private boolean lacksLargeValue(RowData delete) {
        return IntStream.range(0, delete.getArity())
                .anyMatch(
                        i ->
                                delete.isNullAt(i)
                                        && !BinaryRowData.isInFixedLengthPart(
                                                context.rowType().getTypeAt(i)));
    }

    private void delete(RowData row, Effect effect, @Nullable Place place) throws IOException {
        boolean mayBeContinued = place != null || effect == Effect.RETRACT;
        if (mayBeContinued && writer instanceof ReplacingWriter replacing) {
            writer = new DeleteHolder(context, keys, replacing);
        }
        if (mayBeContinued && writer instanceof DeleteHolder holder) {
            holder.hold(row, effect, place);
        } else if (place != null && writer instanceof MergingWriter merging) {
            merging.delete(row, effect, place);
        } else {
            writer.write(row, effect);
        }
    }

    private void putKeeping(RowData row, RowOrigin origin, @Nullable Place place)
            throws IOException {
        if (!(writer instanceof MergingWriter merging)) {
            throw new IllegalStateException("The writer is not ready to keep stored values");
        }
        try {
            if (deleteWhen != null) {
                deleteWhen.checkKnown(origin.unchanged());
            }
            if (effectOf(row) == Effect.PUT) {
                merging.putKeeping(row, origin, place);
            } else {
                merging.write(row, Effect.DELETE);
            }
        } catch (BadRowException bad) {
            refused(row);
            throw bad;
        }
    }

    @Override
    public Optional<WriteResult> startKeeping() throws IOException {
        if (writer instanceof MergingWriter) {
            return Optional.empty();
        }
        MergingWriter merging = new MergingWriter(context, rules, keys, finder, deletes);
        try (KeyedWriter former = writer) {
            writer = merging;
            WriteResult rows =
                    former instanceof DeleteHolder holder
                            ? holder.handOver(merging)
                            : former.flush(false);
            return rows.isEmpty() ? Optional.empty() : Optional.of(rows);
        }
    }

    @Override
    public Optional<WriterMemory> takeMemory() throws IOException {
        RecentDeletes memory = new RecentDeletes(context.resources().temporaryDirectory());
        memory.takeOver(deletes);
        return Optional.of(memory);
    }

    @Override
    public void useMemory(WriterMemory memory) throws IOException {
        if (memory instanceof RecentDeletes earlier) {
            deletes.takeOver(earlier);
        }
    }

    @Override
    public void refused(RowData row) throws IOException {
        if (row.getRowKind() == RowKind.UPDATE_AFTER) {
            writer.refusedUpdate(row);
        }
    }

    private Effect effectOf(RowData row) {
        return switch (row.getRowKind()) {
            case INSERT, UPDATE_AFTER ->
                    deleteWhen != null && deleteWhen.test(row) ? Effect.DELETE : Effect.PUT;
            case UPDATE_BEFORE -> Effect.RETRACT;
            case DELETE -> Effect.DELETE;
        };
    }

    @Override
    public WriteResult flush(boolean endOfInput) throws IOException {
        WriteResult result = writer.flush(endOfInput);
        if (trailingDelete != null) {
            deletes.store(context.log(), trailingDelete);
            trailingDelete = null;
        }
        return result;
    }

    @Override
    public long bufferedBytes() {
        return writer.bufferedBytes();
    }

    /** An index that is too large for the heap counts as the largest that is not. */
    @Override
    public long cachedBytes() {
        return Math.min(finder.indexBytes(), LongHashTable.MAX_HEAP_BYTES)
                + writer.bufferedBytes()
                + deletes.heapBytes();
    }

    @Override
    public void dropCaches() throws IOException {
        finder.close();
        writer.dropCaches();
    }

    @Override
    public Map<String, LongSupplier> gauges() {
        return finder.gauges();
    }

    @Override
    public void close() throws IOException {
        try (finder;
                deletes) {
            writer.close();
        }
    }
}
