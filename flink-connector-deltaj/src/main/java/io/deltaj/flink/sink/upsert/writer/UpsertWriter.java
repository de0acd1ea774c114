package io.deltaj.flink.sink.upsert.writer;

import io.deltaj.common.BadRowException;
import io.deltaj.common.Internal;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.ModeWriter;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.flink.sink.upsert.keys.LongHashTable;
import io.deltaj.flink.sink.upsert.merge.ChangeRules;
import io.deltaj.flink.sink.upsert.merge.DeleteCondition;
import io.deltaj.flink.sink.upsert.merge.EventBuffer.Effect;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * Tells puts from deletes, and passes them to the writer for the sink's rule. That writer has the
 * {@link RowFinder} look up the rows that their keys have in the table.
 */
@Internal
public final class UpsertWriter implements ModeWriter {
    private final @Nullable DeleteCondition deleteWhen;
    private final RowFinder finder;
    private final KeyedWriter writer;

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
        InputKeys keys = new InputKeys(context, key);
        this.finder = new RowFinder(context, key, keys.hashed(), System::nanoTime);
        this.writer =
                rules.readsStoredRows()
                        ? new MergingWriter(context, rules, keys, finder)
                        : new ReplacingWriter(context, keys, finder);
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
        finder.changeLayout(changed);
        writer.changeLayout(changed);
    }

    @Override
    public void write(RowData row) throws IOException {
        try {
            writer.write(row, effectOf(row));
        } catch (BadRowException bad) {
            refused(row);
            throw bad;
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
        return writer.flush(endOfInput);
    }

    @Override
    public long bufferedBytes() {
        return writer.bufferedBytes();
    }

    /** An index that is too large for the heap counts as the largest that is not. */
    @Override
    public long cachedBytes() {
        return Math.min(finder.indexBytes(), LongHashTable.MAX_HEAP_BYTES) + writer.bufferedBytes();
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
        try (finder) {
            writer.close();
        }
    }
}
