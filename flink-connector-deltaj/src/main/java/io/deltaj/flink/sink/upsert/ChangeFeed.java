package io.deltaj.flink.sink.upsert;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.data.write.ChangeWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.sink.mode.CommitAttempt;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.partition.TableZone;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Writes the {@code cdc} files of one commit: its net change to each key. */
final class ChangeFeed {
    private final CommitterContext context;
    private final DeltaLog log;
    private final TableIndex index;
    private final ReadPlan readPlan;
    private final WritePlan writePlan;
    private final KeyEncoder encoder;

    /** By id of a new file, its rows that took the place of an old one. */
    private final Map<Integer, DeletionVector> updates = new HashMap<>();

    private interface Classifier {
        ChangeType of(RowData row, long rowIndex);
    }

    ChangeFeed(
            CommitterContext context, CommitAttempt attempt, TableIndex index, List<String> key) {
        StructType schema = attempt.metadata().schema();
        this.context = context;
        this.log = context.log();
        this.index = index;
        this.readPlan =
                ReadPlan.of(log.root(), TableZone.seenFrom(context.zone(), attempt.metadata()));
        this.writePlan =
                WritePlan.of(
                                log.root(),
                                attempt.metadata(),
                                attempt.protocol(),
                                readPlan.producedType())
                        .withOptions(context.options());
        this.encoder =
                new KeyEncoder(
                        readPlan.producedType(),
                        key.stream().map(name -> schema.find(name).orElseThrow().name()).toList());
    }

    /** Takes the changes to old and to new files, whose vectors are durable. */
    List<AddCdcFile> write(List<FileChange> old, List<FileChange> added) throws IOException {
        if (old.isEmpty() && added.stream().allMatch(ChangeFeed::isPlainInsert)) {
            // Readers take the added files themselves for the inserts.
            return List.of();
        }
        added.forEach(change -> updates.put(change.file().id(), new DeletionVector()));
        try (ChangeWriter writer =
                ChangeWriter.open(log.storage(), writePlan, context.resources())) {
            for (FileChange change : old) {
                AddFile after = change.after();
                FileSlice gone =
                        FileSlice.of(change.before())
                                .withRows(
                                        after == null ? null : after.deletionVector(),
                                        change.before().deletionVector());
                copy(gone, writer, (row, rowIndex) -> retraction(row));
            }
            for (FileChange change : added) {
                DeletionVector updated = updates.get(change.file().id());
                if (change.after() != null && updated != null) {
                    copy(
                            FileSlice.of(change.after()),
                            writer,
                            (row, rowIndex) ->
                                    updated.contains(rowIndex)
                                            ? ChangeType.UPDATE_POSTIMAGE
                                            : ChangeType.INSERT);
                }
            }
            return writer.flush();
        }
    }

    private static boolean isPlainInsert(FileChange change) {
        return change.after() == null || change.after().deletionVector() == null;
    }

    /** Of several old rows with one key, the first is updated and the others are deleted. */
    private ChangeType retraction(RowData row) {
        encoder.encode(row);
        long successor = index.address(encoder.bytes(), encoder.length());
        DeletionVector updated = updates.get(IndexedFile.id(successor));
        return updated != null && updated.add(IndexedFile.row(successor))
                ? ChangeType.UPDATE_PREIMAGE
                : ChangeType.DELETE;
    }

    private void copy(FileSlice slice, ChangeWriter writer, Classifier type) throws IOException {
        try (DataFileReader reader = DataFileReader.open(log.storage(), readPlan, slice, 0)) {
            for (RowBatch batch = reader.next(); batch != null; batch = reader.next()) {
                for (int i = 0; i < batch.size(); i++) {
                    RowData row = batch.row(i);
                    writer.write(row, type.of(row, batch.rowIndex(i)));
                }
            }
        }
    }
}
