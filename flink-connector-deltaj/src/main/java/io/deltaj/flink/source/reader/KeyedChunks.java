package io.deltaj.flink.source.reader;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.MetadataColumn;
import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.source.offset.FilePosition;
import io.deltaj.flink.source.query.ChangeKey;
import io.deltaj.flink.source.reader.SliceBatches.Batch;

import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Reads a commit as one change per key: a delete, an insert, or {@code -U} and {@code +U} side by
 * side. Keys come in the order of their hashes, which no filter or projection changes.
 *
 * <p>Delta does not enforce keys. A key's further retractions are deletes before its update, and
 * its further additions are inserts after it.
 */
final class KeyedChunks implements ChunkReader {
    private static final int CHUNK_ROWS = 1024;
    private static final long CHUNK_BYTES = 1 << 20;
    private static final long RETRACTION = 0;
    private static final long ADDITION = 1;

    private final ChangeKey key;
    private final RowType produced;
    private final RowData.FieldGetter[] getters;
    private final int[] changeTypeFields;
    private final HashSorter sorter;
    private final FilePosition resume;

    // Of the hash that is being read: its keys' last retractions, and its changes so far.
    private final Map<Long, byte[]> retracted = new LinkedHashMap<>();
    private long hash = -1;
    private long changesOfHash;

    private List<Change> ready = new ArrayList<>();
    private long readyBytes;

    /** A row, and the position after the change that it belongs to. */
    private record Change(RowData row, FilePosition end) {}

    KeyedChunks(
            ChangeKey key,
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
        this.sorter = new HashSorter(key.type(), memory);
        this.resume = resume == null ? FilePosition.amongKeys(key.signature(), 0, 0) : resume;
    }

    /** Takes the commit's rows, as the key's plan reads them, with all retractions first. */
    void load(SliceBatches batches, RowSelector selector) throws IOException {
        RowDataSerializer serializer = new RowDataSerializer(produced);
        ProjectedRowData keyOfRow = ProjectedRowData.from(key.positions());
        ProjectedRowData fieldsOfRow =
                ProjectedRowData.from(IntStream.range(0, produced.getFieldCount()).toArray());
        for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
            int[] selected = selector.select(batch);
            int count = selected == null ? batch.rows().size() : selected.length;
            for (int i = 0; i < count; i++) {
                RowData row = batch.rows().row(selected == null ? i : selected[i]);
                BinaryRowData binary = serializer.toBinaryRow(fieldsOfRow.replaceRow(row));
                byte[] bytes = new byte[binary.getSizeInBytes()];
                binary.getSegments()[0].get(0, bytes);
                sorter.add(
                        keyOfRow.replaceRow(row), batch.retracts() ? RETRACTION : ADDITION, bytes);
            }
        }
    }

    @Override
    public @Nullable Chunk next() throws IOException {
        while (ready.size() < CHUNK_ROWS && readyBytes < CHUNK_BYTES) {
            HashSorter.Entry entry = sorter.next();
            if (entry == null) {
                endHash();
                break;
            }
            if (entry.hash() != hash) {
                endHash();
                hash = entry.hash();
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
        retracted.values().forEach(old -> change(old, null));
        retracted.clear();
        changesOfHash = 0;
    }

    private void change(byte @Nullable [] before, byte @Nullable [] after) {
        FilePosition end = FilePosition.amongKeys(key.signature(), hash, ++changesOfHash);
        if (end.compareTo(resume) <= 0) {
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

    private record Changes(List<Change> changes) implements Chunk {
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
            return row(index).getRowKind() == RowKind.UPDATE_BEFORE;
        }
    }
}
