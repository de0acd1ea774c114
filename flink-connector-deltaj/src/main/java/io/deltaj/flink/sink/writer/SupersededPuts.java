package io.deltaj.flink.sink.writer;

import io.deltaj.common.BadRowException;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.write.TableWriter;
import io.deltaj.flink.sink.committable.WriteResult;
import io.deltaj.flink.sink.mode.LateBadRows;
import io.deltaj.flink.sink.upsert.keys.DeletedKeys;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.dv.DeletionVectorReader;
import io.deltaj.storage.Storage;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * Gives a key its earlier put back when its last put is rejected at the commit, since a rejected
 * put replaces nothing. A flush's earlier puts are the rows that its deletion vectors hide.
 *
 * <p>A flush records neither when a key was deleted, nor the order of puts in different partitions.
 * Where that would decide, the key's earlier puts are rejected too.
 */
final class SupersededPuts {
    private final Storage storage;
    private final ReadPlan plan;
    private final RowType rowType;
    private final PrimaryKey key;
    private final KeyEncoder encoder;
    private final LateBadRows badRows;
    private final Map<ByteBuffer, History> keys = new HashMap<>();

    /** The earlier puts of a key whose last put was rejected. */
    private static final class History {
        @Nullable Map<String, String> partition;
        boolean orderUnknown;
        @Nullable String lastGoodFile;
        long lastGoodRow;
    }

    private interface Visitor {
        void visit(History history, AddFile file, long position, RowData row) throws IOException;
    }

    SupersededPuts(
            Storage storage, ReadPlan plan, RowType rowType, PrimaryKey key, LateBadRows badRows) {
        this.storage = storage;
        this.plan = plan;
        this.rowType = rowType;
        this.key = key;
        this.encoder = key.encoder(rowType);
        this.badRows = badRows;
    }

    /** Records that a key's last put was rejected. */
    void add(RowData rejected) {
        encoder.encode(rejected);
        keys.put(ByteBuffer.wrap(Arrays.copyOf(encoder.bytes(), encoder.length())), new History());
    }

    /** Writes the last good put of each recorded key. */
    void revive(WriteResult.Upserted flush, TableWriter writer) throws IOException {
        if (keys.isEmpty()) {
            return;
        }
        for (String uri : flush.deletedKeyFiles()) {
            DeletedKeys.read(storage, plan.root(), uri, key, this::markDeleted);
        }
        forEach(
                flush,
                (history, file, position, row) -> examine(history, file, position, row, writer));
        forEach(
                flush,
                (history, file, position, row) -> {
                    if (history.orderUnknown) {
                        badRows.refuse(file.path(), position, row, rowType, orderUnknown());
                    } else if (file.path().equals(history.lastGoodFile)
                            && position == history.lastGoodRow) {
                        writer.write(row);
                    }
                });
    }

    private void markDeleted(byte[] deleted) {
        History history = keys.get(ByteBuffer.wrap(deleted));
        if (history != null) {
            history.orderUnknown = true;
        }
    }

    private void examine(
            History history, AddFile file, long position, RowData row, TableWriter writer)
            throws IOException {
        history.orderUnknown |=
                history.partition != null && !history.partition.equals(file.partitionValues());
        history.partition = file.partitionValues();
        if (badRows.wasRejected(file.path(), position)) {
            return;
        }
        try {
            writer.check(row);
            history.lastGoodFile = file.path();
            history.lastGoodRow = position;
        } catch (BadRowException e) {
            badRows.refuse(file.path(), position, row, rowType, e);
        }
    }

    private void forEach(WriteResult.Upserted flush, Visitor visitor) throws IOException {
        for (AddFile file : flush.files()) {
            DataFileReader.forEachBatch(
                    storage,
                    plan,
                    file,
                    DeletionVectorReader.read(storage, plan.root(), file.deletionVector()),
                    batch -> {
                        for (int i = 0; i < batch.size(); i++) {
                            RowData row = batch.row(i);
                            encoder.encode(row);
                            History history =
                                    keys.get(ByteBuffer.wrap(encoder.bytes(), 0, encoder.length()));
                            if (history != null) {
                                visitor.visit(history, file, batch.rowIndex(i), row);
                            }
                        }
                    });
        }
    }

    private BadRowException orderUnknown() {
        return TableError.of(
                        plan.root(),
                        "changed while a row was pending, and refuses the later row that replaced it. The key was also deleted or moved between partitions in that checkpoint, so its last good row is unknown")
                .as(BadRowException.of(plan.root(), BadRowException.Reason.KEY, null))
                .remedy("Write the key's row again");
    }
}
