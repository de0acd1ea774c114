package io.deltaj.flink.source.reader;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.offset.FilePosition;
import io.deltaj.flink.source.query.ChangelogKey;
import io.deltaj.flink.source.reader.SliceBatchReader.Batch;

import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Reads a commit as one change per key: a delete, an insert, or {@code -U} and {@code +U} side by
 * side. Keys come in the order of their hashes, which no filter or projection changes.
 *
 * <p>Delta does not enforce keys. A key's further retractions are deletes before its update, and
 * its further additions are inserts after it. If a key loses one row and keeps another that the
 * commit copied, the kept row follows as an update, or a sink that upserts would lose the key.
 */
final class KeyedChunkReader implements ChunkReader {
    private static final int CHUNK_ROWS = 1024;
    private static final long CHUNK_BYTES = 1 << 20;
    private static final long RETRACTION = 0;
    private static final long ADDITION = 1;
    private static final long COPY = 2;

    private final ChangelogKey key;
    private final RowType produced;
    private final RowData.FieldGetter[] getters;
    private final int[] changeTypeFields;
    private final HashGrouper sorter;
    private final FilePosition resume;

    // Of the hash that is being read: its keys' last retractions and copied rows, and its changes
    // so
    // far.
    private final Map<Long, byte[]> retracted = new LinkedHashMap<>();
    private final Map<Long, byte[]> copied = new HashMap<>();
    private long hash = -1;
    private long changesOfHash;

    private List<Change> ready = new ArrayList<>();
    private long readyBytes;

    /** A row, and the position after the change that it belongs to. */
    private record Change(RowData row, FilePosition end) {}

    KeyedChunkReader(
            ChangelogKey key,
            RowType produced,
            @Nullable FilePosition resume,
            WriterResources memory) {
        List<ReadColumn> columns = key.plan().columns();
        this.key = key;
        this.produced = produced;
        this.getters =
                IntStream.range(0, produced.getFieldCount())
                        .mapToObj(
                                field ->
                                        RowData.createFieldGetter(
                                                produced.getTypeAt(field).copy(true), field))
                        .toArray(RowData.FieldGetter[]::new);
        this.changeTypeFields =
                IntStream.range(0, produced.getFieldCount())
                        .filter(
                                field ->
                                        columns.get(field) instanceof ReadColumn.Meta meta
                                                && meta.column() == MetadataColumn.CHANGE_TYPE)
                        .toArray();
        this.sorter = new HashGrouper(key.type(), memory);
        this.resume = resume == null ? FilePosition.amongKeys(key.signature(), 0, 0) : resume;
    }

    /** Takes the commit's rows, as the key's plan reads them, with all retractions first. */
    void load(SliceBatchReader batches, @Nullable RowCondition condition, UnchangedRows unchanged)
            throws IOException {
        RowSelector selector = new RowSelector(condition, UnchangedRows.NONE);
        RowDataSerializer serializer = new RowDataSerializer(produced);
        ProjectedRowData keyOfRow = ProjectedRowData.from(key.positions());
        ProjectedRowData fieldsOfRow =
                ProjectedRowData.from(IntStream.range(0, produced.getFieldCount()).toArray());
        for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
            int[] selected = selector.select(batch);
            int count = selected == null ? batch.rows().size() : selected.length;
            IntPredicate isUnchanged = unchanged.in(batch);
            for (int i = 0; i < count; i++) {
                int position = selected == null ? i : selected[i];
                boolean copy = isUnchanged.test(position);
                if (copy && batch.retracts()) {
                    continue;
                }
                RowData row = batch.rows().row(position);
                BinaryRowData binary = serializer.toBinaryRow(fieldsOfRow.replaceRow(row));
                byte[] bytes = new byte[binary.getSizeInBytes()];
                binary.getSegments()[0].get(0, bytes);
                sorter.add(
                        keyOfRow.replaceRow(row),
                        batch.retracts() ? RETRACTION : copy ? COPY : ADDITION,
                        bytes);
            }
        }
    }

    @Override
    public @Nullable OutputChunk next() throws IOException {
        while (ready.size() < CHUNK_ROWS && readyBytes < CHUNK_BYTES) {
            HashGrouper.Entry entry = sorter.next();
            if (entry == null) {
                endHash();
                break;
            }
            if (entry.hash() != hash) {
                endHash();
                hash = entry.hash();
            }
            if (entry.number() == COPY) {
                copied.put(entry.rest(), entry.bytes());
                continue;
            }
            byte[] old = retracted.remove(entry.rest());
            if (entry.number() == ADDITION) {
                change(old, entry.bytes());
            } else {
                retracted.put(entry.rest(), entry.bytes());
                if (old != null) {
                    change(old, null);
                }
            }
        }
        List<Change> changes = ready;
        ready = new ArrayList<>();
        readyBytes = 0;
        return changes.isEmpty() ? null : new Changes(changes);
    }

    private void endHash() {
        retracted.forEach((rest, old) -> delete(old, copied.get(rest)));
        retracted.clear();
        copied.clear();
        changesOfHash = 0;
    }

    private void delete(byte[] old, byte @Nullable [] kept) {
        FilePosition end = nextPosition();
        if (end != null) {
            add(old, ChangeType.DELETE, end);
            if (kept != null) {
                add(kept, ChangeType.UPDATE_PREIMAGE, end);
                add(kept, ChangeType.UPDATE_POSTIMAGE, end);
            }
        }
    }

    /** Returns the position after one more change, or null if an earlier run has emitted it. */
    private @Nullable FilePosition nextPosition() {
        FilePosition end = FilePosition.amongKeys(key.signature(), hash, ++changesOfHash);
        return end.compareTo(resume) <= 0 ? null : end;
    }

    private void change(byte @Nullable [] before, byte @Nullable [] after) {
        FilePosition end = nextPosition();
        if (end == null) {
            return;
        }
        if (before != null) {
            add(before, after == null ? ChangeType.DELETE : ChangeType.UPDATE_PREIMAGE, end);
        }
        if (after != null) {
            add(after, before == null ? ChangeType.INSERT : ChangeType.UPDATE_POSTIMAGE, end);
        }
    }

    private void add(byte[] bytes, ChangeType type, FilePosition end) {
        BinaryRowData binary = new BinaryRowData(produced.getFieldCount());
        binary.pointTo(MemorySegmentFactory.wrap(bytes), 0, bytes.length);
        // A binary row misreads a timestamp that is asked for with another precision. The source's
        // other rows do not, so a job would go wrong only on updates.
        GenericRowData row = new GenericRowData(type.rowKind(), getters.length);
        for (int field = 0; field < getters.length; field++) {
            row.setField(field, getters[field].getFieldOrNull(binary));
        }
        // The file knew the row only as deleted or inserted, or as half of another update.
        for (int field : changeTypeFields) {
            row.setField(field, StringData.fromString(type.text()));
        }
        ready.add(new Change(row, end));
        readyBytes += bytes.length;
    }

    @Override
    public void close() throws IOException {
        sorter.close();
    }

    private record Changes(List<Change> changes) implements OutputChunk {
        @Override
        public int size() {
            return changes.size();
        }

        @Override
        public RowData row(int index) {
            return changes.get(index).row();
        }

        @Override
        public FilePosition positionAfter(int count) {
            return changes.get(count - 1).end();
        }

        @Override
        public boolean isTiedToNext(int index) {
            return index + 1 < size()
                    && changes.get(index).end().equals(changes.get(index + 1).end());
        }
    }
}
