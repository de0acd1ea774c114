package io.deltaj.flink.sink.upsert;

import io.deltaj.common.BadRowException;
import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.rewrite.FileVersion;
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
 * Streams every put into a data file, and every deleted key into a side file. At a flush, puts that
 * a later operation on their key superseded are hidden by deletion vectors.
 */
final class UpsertWriter implements ModeWriter {
    private final Storage storage;
    private final Location root;
    private final RowType rowType;
    private final PrimaryKey key;
    private final KeyEncoder encoder;
    private final KeyHasher hasher = KeyHasher.random();
    private final LastOperations lastOperations;
    private final DeletedKeys.Writer deletedKeys;

    /** The positions of the key's columns that are also partition columns. */
    private int[] partitionFields;

    private TableWriter rows;

    UpsertWriter(WriterContext context, PrimaryKey key) throws IOException {
        this.storage = context.log().storage();
        this.root = context.log().root();
        this.rowType = context.rowType();
        this.key = key;
        this.encoder = key.encoder(rowType);
        this.lastOperations = new LastOperations(context.resources().temporaryDirectory());
        this.deletedKeys = new DeletedKeys.Writer(storage, root, key);
        this.partitionFields = partitionFields(context);
        this.rows = context.openFiles();
    }

    private int[] partitionFields(WriterContext context) {
        return key.columns().stream()
                .filter(context.metadata().columns()::isPartition)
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
    public WriteResult flush(boolean endOfInput) throws IOException {
        FlushOutput written = rows.flushWithPositions();
        List<AddFile> files = hideSuperseded(written);
        List<String> sideFiles = deletedKeys.finish();
        lastOperations.clear();
        return new WriteResult.Upserted(files, sideFiles);
    }

    /** A file without live rows stays in the result: an overwrite replaces its partition too. */
    private List<AddFile> hideSuperseded(FlushOutput written) throws IOException {
        List<AddFile> files = new ArrayList<>(written.files());
        List<DeletionVector> hidden = files.stream().map(file -> new DeletionVector()).toList();
        LongList supersededRows = lastOperations.supersededRows();
        for (long i = 0; i < supersededRows.size(); i++) {
            long rowHandle = supersededRows.get(i);
            hidden.get(written.fileIndex(rowHandle)).add(written.rowIndex(rowHandle));
        }

        try (DeletionVectorWriter vectors = new DeletionVectorWriter(storage, root)) {
            for (int i = 0; i < files.size(); i++) {
                if (!hidden.get(i).isEmpty()) {
                    AddFile file = files.get(i);
                    long rowCount = FileStats.numRecords(file).orElseThrow();
                    files.set(i, FileVersion.writeVector(file, hidden.get(i), rowCount, vectors));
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
                String column = rowType.getFieldNames().get(field);
                throw TableError.of(
                                root,
                                "got an empty value in `%s`, which is part of the primary key and a partition column. Delta would read it as null",
                                column)
                        .as(BadRowException.of(root, BadRowException.Reason.KEY, column))
                        .remedy("Filter out such rows, or give them a value");
            }
        }
    }

    private DeltaException nullKey(RowData row) {
        String column =
                key.columns().stream()
                        .filter(name -> row.isNullAt(rowType.getFieldIndex(name)))
                        .findFirst()
                        .orElseThrow();
        return TableError.of(root, "got a row with null in the primary key column `%s`", column)
                .as(BadRowException.of(root, BadRowException.Reason.KEY, column))
                .remedy("Filter out such rows, or give them a key");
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
