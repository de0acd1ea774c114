package io.deltaj.flink.sink.upsert;

import io.deltaj.flink.data.ChangeType;
import io.deltaj.flink.data.file.FileSettings;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.rewrite.FileDeletion;
import io.deltaj.flink.data.write.ChangeWriter;
import io.deltaj.flink.data.write.WritePlan;
import io.deltaj.flink.sink.mode.CommitAttempt;
import io.deltaj.flink.sink.mode.CommitterContext;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddCdcFile;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.partition.TableZone;

import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Writes one commit's {@code cdc} files, which hold its net change to each key. */
final class UpsertChangeFeed {
    private final CommitterContext context;
    private final DeltaLog log;
    private final KeyIndex index;
    private final ReadPlan readPlan;
    private final WritePlan writePlan;
    private final KeyEncoder encoder;

    /** For each new file, by id, its rows that replace an old row. */
    private final Map<Integer, DeletionVector> updates = new HashMap<>();

    private interface Classifier {
        ChangeType of(RowData row, long rowIndex);
    }

    UpsertChangeFeed(
            CommitterContext context, CommitAttempt attempt, KeyIndex index, PrimaryKey key) {
        this.context = context;
        this.log = context.log();
        this.index = index;
        this.readPlan =
                ReadPlan.of(log.root(), TableZone.seenFrom(context.zone(), attempt.metadata()));
        FileSettings files =
                FileSettings.of(
                        context.options(),
                        attempt.snapshot(),
                        attempt.metadata(),
                        attempt.protocol());
        this.writePlan = WritePlan.of(files, readPlan.producedType());
        this.encoder = key.encoder(readPlan.producedType());
    }

    /**
     * The commit's deletion vectors must be durable already, since they select the rows to read.
     */
    List<AddCdcFile> write(UpsertEdits edits) throws IOException {
        if (edits.old().isEmpty()
                && edits.added().values().stream().allMatch(UpsertChangeFeed::isPlainInsert)) {
            // Without change files, readers take the rows of the added files as inserts.
            return List.of();
        }
        edits.added().keySet().forEach(file -> updates.put(file.id(), new DeletionVector()));
        try (ChangeWriter writer =
                ChangeWriter.open(log.storage(), writePlan, context.resources())) {
            for (FileDeletion change : edits.old().values()) {
                AddFile after = change.after();
                FileSlice gone =
                        FileSlice.of(change.before())
                                .withRows(
                                        after == null ? null : after.deletionVector(),
                                        change.before().deletionVector());
                copy(gone, writer, (row, rowIndex) -> retraction(row));
            }
            for (Map.Entry<IndexedFile, FileDeletion> file : edits.added().entrySet()) {
                DeletionVector updated = updates.get(file.getKey().id());
                AddFile after = file.getValue().after();
                if (after != null && updated != null) {
                    copy(
                            FileSlice.of(after),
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

    private static boolean isPlainInsert(FileDeletion change) {
        return change.after() == null || change.after().deletionVector() == null;
    }

    /**
     * Classifies a removed row. If several have one key, the first is updated and the others are
     * deleted.
     */
    private ChangeType retraction(RowData row) {
        encoder.encode(row);
        long successor = index.address(encoder.bytes(), encoder.length());
        DeletionVector updated = updates.get(IndexedFile.id(successor));
        return updated != null && updated.add(IndexedFile.row(successor))
                ? ChangeType.UPDATE_PREIMAGE
                : ChangeType.DELETE;
    }

    private void copy(FileSlice slice, ChangeWriter writer, Classifier type) throws IOException {
        DataFileReader.forEachBatch(
                log.storage(),
                readPlan,
                slice,
                batch -> {
                    for (int i = 0; i < batch.size(); i++) {
                        RowData row = batch.row(i);
                        writer.write(row, type.of(row, batch.rowIndex(i)));
                    }
                });
    }
}
