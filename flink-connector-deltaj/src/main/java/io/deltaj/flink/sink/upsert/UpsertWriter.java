package io.deltaj.flink.sink.upsert;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.write.FlushOutput;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.ModeWriter;
import io.deltaj.flink.sink.mode.WriterContext;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.dv.DeletionVectorWriter;
import io.deltaj.log.stats.FileStats;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes every put at once, and hides those that a later operation on the key supersedes. A result
 * means: delete the side file's keys, then put the files' live rows.
 */
final class UpsertWriter implements ModeWriter {
    private final Storage storage;
    private final Location root;
    private final RowType rowType;
    private final List<String> key;

    private final KeyEncoder encoder;
    private final KeyHasher hasher = KeyHasher.random();
    private final LastOperations lastOperations;
    private final DeletedKeys.Writer deletedKeys;
    private int[] partitionFields;
    private TableWriter rows;

    UpsertWriter(WriterContext context, List<String> key) throws IOException {
        this.storage = context.storage();
        this.root = context.options().location();
        this.rowType = context.rowType();
        this.key = key;
        this.encoder = new KeyEncoder(rowType, key);
        this.lastOperations = new LastOperations(context.resources().temporaryDirectory());
        this.deletedKeys = new DeletedKeys.Writer(storage, root, key);
        this.partitionFields = partitionFields(context);
        this.rows = context.openFiles();
    }

    private int[] partitionFields(WriterContext context) {
        List<String> partitionColumns = context.metadata().partitionColumns();
        return key.stream()
                .filter(name -> partitionColumns.stream().anyMatch(name::equalsIgnoreCase))
                .mapToInt(rowType::getFieldIndex)
                .toArray();
    }

    @Override
    public void changeLayout(WriterContext changed) throws IOException {
        TableWriter outdated = rows;
        rows = changed.openFiles();
        partitionFields = partitionFields(changed);
        outdated.close();
    }

    @Override
    public void write(RowData row) throws IOException {
        if (!encoder.encode(row)) {
            throw nullKey(row);
        }
        hasher.hash(encoder.bytes(), encoder.length());
        RowKind kind = row.getRowKind();
        if (kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER) {
            checkPartitionFields(row);
            lastOperations.put(hasher.high(), hasher.low(), rows.write(row));
        } else if (lastOperations.delete(hasher.high(), hasher.low())) {
            deletedKeys.add(encoder.bytes(), encoder.length());
        }
    }

    @Override
    public WriteResult flush() throws IOException {
        FlushOutput written = rows.flushWithPositions();
        List<AddFile> files = hideSuperseded(written);
        List<String> sideFiles = deletedKeys.finish();
        lastOperations.clear();
        return new WriteResult.Upserted(files, sideFiles);
    }

    private List<AddFile> hideSuperseded(FlushOutput written) throws IOException {
        List<AddFile> files = new ArrayList<>(written.files());
        List<DeletionVector> hidden = files.stream().map(file -> new DeletionVector()).toList();
        LongList supersededTickets = lastOperations.supersededTickets();
        for (long i = 0; i < supersededTickets.size(); i++) {
            long ticket = supersededTickets.get(i);
            hidden.get(written.fileIndex(ticket)).add(written.rowIndex(ticket));
        }
        try (DeletionVectorWriter vectors = new DeletionVectorWriter(storage, root)) {
            for (int i = 0; i < files.size(); i++) {
                if (!hidden.get(i).isEmpty()) {
                    AddFile file = files.get(i);
                    long rowCount = FileStats.numRecords(file).orElseThrow();
                    files.set(
                            i,
                            file.withDeletionVector(vectors.write(hidden.get(i)))
                                    .withStats(FileStats.withWideBounds(file.stats(), rowCount)));
                }
            }
            vectors.finish();
        }
        return files;
    }

    private void checkPartitionFields(RowData row) {
        for (int field : partitionFields) {
            LogicalType type = rowType.getTypeAt(field);
            if ((type.is(LogicalTypeFamily.CHARACTER_STRING)
                            && row.getString(field).equals(BinaryStringData.EMPTY_UTF8))
                    || (type.is(LogicalTypeFamily.BINARY_STRING)
                            && row.getBinary(field).length == 0)) {
                throw new DeltaException(
                        "Table %s got an empty value in `%s`, which is part of the primary key and a partition column. Delta would read it as null. Filter out such rows, or give them a value."
                                .formatted(root, rowType.getFieldNames().get(field)));
            }
        }
    }

    private DeltaException nullKey(RowData row) {
        String column =
                key.stream()
                        .filter(name -> row.isNullAt(rowType.getFieldIndex(name)))
                        .findFirst()
                        .orElseThrow();
        return new DeltaException(
                "Table %s got a row with null in the primary key column `%s`. Filter out such rows, or give them a key."
                        .formatted(root, column));
    }

    @Override
    public long bufferedBytes() {
        return rows.bufferedBytes() + lastOperations.heapBytes();
    }

    @Override
    public void close() throws IOException {
        try (lastOperations;
                deletedKeys) {
            rows.close();
        }
    }
}
