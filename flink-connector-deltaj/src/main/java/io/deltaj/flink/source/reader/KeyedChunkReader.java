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
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Reads a commit as one change per key: a delete, an insert, or an adjacent {@code -U} and {@code
 * +U}. Keys come in the order of their hashes, which no filter or projection changes.
 *
 * <p>Delta does not enforce keys, so a key may have several rows. Extra retractions become deletes
 * before the key's update, and extra additions become inserts after it. If a key loses one row and
 * keeps another that the commit only copied, the kept row follows as an update. Otherwise a sink
 * that upserts would lose the key.
 */
final class KeyedChunkReader implements ChunkReader {
    private static final int MAX_CHUNK_ROWS = 1024;
    private static final long MAX_CHUNK_BYTES = 1 << 20;
    private static final int FILTER_BITS = 1 << 20;
    private static final long RETRACTION = 0;
    private static final long ADDITION = 1;
    private static final long COPY = 2;

    private final ChangelogKey key;
    private final RowType rowType;
    private final RowData.FieldGetter[] getters;
    private final int[] changeTypeFields;
    private final HashGrouper byKey;
    private final FilePosition resume;

    // State for the current hash. The maps hold each key's last retraction and last copied row, by
    // the key's hash suffix.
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
            RowType rowType,
            @Nullable FilePosition resume,
            WriterResources resources) {
        List<ReadColumn> columns = key.plan().columns();
        this.key = key;
        this.rowType = rowType;
        this.getters =
                IntStream.range(0, rowType.getFieldCount())
                        .mapToObj(
                                field ->
                                        RowData.createFieldGetter(
                                                rowType.getTypeAt(field).copy(true), field))
                        .toArray(RowData.FieldGetter[]::new);
        this.changeTypeFields =
                IntStream.range(0, rowType.getFieldCount())
                        .filter(
                                field ->
                                        columns.get(field) instanceof ReadColumn.Meta meta
                                                && meta.column() == MetadataColumn.CHANGE_TYPE)
                        .toArray();
        this.byKey = new HashGrouper(key.type(), resources);
        this.resume = resume == null ? FilePosition.amongKeys(key.signature(), 0, 0) : resume;
    }

    /** Groups the commit's rows by key. They are read with the key's plan, retractions first. */
    void load(SliceBatchReader batches, @Nullable RowCondition condition, UnchangedRows unchanged)
            throws IOException {

        RowDataSerializer serializer = new RowDataSerializer(rowType);
        ProjectedRowData keyOfRow = ProjectedRowData.from(key.positions());
        ProjectedRowData fieldsOfRow =
                ProjectedRowData.from(IntStream.range(0, rowType.getFieldCount()).toArray());
        // A copied row matters only if its key also loses a row. This one-hash Bloom filter of the
        // retracted keys keeps most copied rows out of the sort.
        BitSet retractedKeys = new BitSet();
        for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
            int[] selected = batch.select(condition, UnchangedRows.NONE);
            int count = selected == null ? batch.rows().size() : selected.length;
            IntPredicate isUnchanged = unchanged.in(batch);
            for (int i = 0; i < count; i++) {
                int position = selected == null ? i : selected[i];
                boolean copy = isUnchanged.test(position);
                if (copy && batch.retracts()) {
                    continue;
                }
                RowData row = batch.rows().row(position);
                HashGrouper.Digest digest = byKey.digestOf(keyOfRow.replaceRow(row));
                int bit = (int) (digest.hash() % FILTER_BITS);
                if (batch.retracts()) {
                    retractedKeys.set(bit);
                } else if (copy && !retractedKeys.get(bit)) {
                    continue;
                }
                BinaryRowData binary = serializer.toBinaryRow(fieldsOfRow.replaceRow(row));
                byte[] bytes = new byte[binary.getSizeInBytes()];
                binary.getSegments()[0].get(0, bytes);
                byKey.add(digest, batch.retracts() ? RETRACTION : copy ? COPY : ADDITION, bytes);
            }
        }
    }

    @Override
    public @Nullable OutputChunk next() throws IOException {
        while (ready.size() < MAX_CHUNK_ROWS && readyBytes < MAX_CHUNK_BYTES) {
            HashGrouper.Entry entry = byKey.next();
            if (entry == null) {
                endHash();
                break;
            }
            if (entry.hash() != hash) {
                endHash();
                hash = entry.hash();
            }
            if (entry.tag() == COPY) {
                copied.put(entry.hashSuffix(), entry.payload());
                continue;
            }
            byte[] old = retracted.remove(entry.hashSuffix());
            if (entry.tag() == ADDITION) {
                addChange(old, entry.payload());
            } else {
                retracted.put(entry.hashSuffix(), entry.payload());
                if (old != null) {
                    addChange(old, null);
                }
            }
        }
        List<Change> changes = ready;
        ready = new ArrayList<>();
        readyBytes = 0;
        return changes.isEmpty() ? null : new ChangesChunk(changes);
    }

    private void endHash() {
        retracted.forEach((hashSuffix, old) -> addDelete(old, copied.get(hashSuffix)));
        retracted.clear();
        copied.clear();
        changesOfHash = 0;
    }

    private void addDelete(byte[] old, byte @Nullable [] kept) {
        FilePosition end = nextPosition();
        if (end != null) {
            addRow(old, ChangeType.DELETE, end);
            if (kept != null) {
                addRow(kept, ChangeType.UPDATE_PREIMAGE, end);
                addRow(kept, ChangeType.UPDATE_POSTIMAGE, end);
            }
        }
    }

    /** Returns the position after one more change, or null if an earlier run has emitted it. */
    private @Nullable FilePosition nextPosition() {
        FilePosition end = FilePosition.amongKeys(key.signature(), hash, ++changesOfHash);
        return end.compareTo(resume) <= 0 ? null : end;
    }

    private void addChange(byte @Nullable [] before, byte @Nullable [] after) {
        FilePosition end = nextPosition();
        if (end == null) {
            return;
        }
        if (before != null) {
            addRow(before, after == null ? ChangeType.DELETE : ChangeType.UPDATE_PREIMAGE, end);
        }
        if (after != null) {
            addRow(after, before == null ? ChangeType.INSERT : ChangeType.UPDATE_POSTIMAGE, end);
        }
    }

    private void addRow(byte[] bytes, ChangeType type, FilePosition end) {
        BinaryRowData binary = new BinaryRowData(rowType.getFieldCount());
        binary.pointTo(MemorySegmentFactory.wrap(bytes), 0, bytes.length);
        // Copy into a generic row. A binary row misreads a timestamp that is requested with another
        // precision. The source's other rows allow that, so only updates would be wrong.
        GenericRowData row = new GenericRowData(type.rowKind(), getters.length);
        for (int field = 0; field < getters.length; field++) {
            row.setField(field, getters[field].getFieldOrNull(binary));
        }
        // Replace the file's change type, which may differ from the one that pairing found.
        for (int field : changeTypeFields) {
            row.setField(field, StringData.fromString(type.text()));
        }
        ready.add(new Change(row, end));
        readyBytes += bytes.length;
    }

    @Override
    public void close() throws IOException {
        byKey.close();
    }

    private record ChangesChunk(List<Change> changes) implements OutputChunk {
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
