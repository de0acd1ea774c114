package io.deltaj.flink.sink.upsert;

import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;

import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;

/** Reads the key columns of data files, and hashes them a batch at a time. */
final class KeyReader {
    private final DeltaLog log;
    private final ReadPlan plan;
    private final KeyEncoder encoder;
    private final KeyHasher hasher;
    private final Batch keys = new Batch();

    /** The first {@code keyCount} entries of the arrays are valid, until the next batch is read. */
    static final class Batch {
        long[] highs = {};
        long[] lows = {};

        /** Each key's position in its file. */
        long[] rows = {};

        int keyCount;

        /** Also counts the rows that have a null in their key. */
        int rowCount;
    }

    interface Visitor {
        void accept(Batch batch) throws IOException;
    }

    KeyReader(DeltaLog log, Metadata metadata, PrimaryKey key, KeyHasher hasher) {
        RowType type = key.typeIn(metadata.schema());
        this.log = log;
        this.plan = ReadPlan.of(log.root(), metadata, type);
        this.encoder = key.encoder(type);
        this.hasher = hasher;
    }

    Metadata metadata() {
        return plan.metadata();
    }

    /** Visits the keys of a file's live rows. A key with a null matches nothing, and is skipped. */
    void read(AddFile file, Visitor visitor) throws IOException {
        DataFileReader.forEachBatch(
                log.storage(),
                plan,
                FileSlice.of(file),
                batch -> {
                    hash(batch);
                    visitor.accept(keys);
                });
    }

    private void hash(RowBatch batch) {
        if (keys.highs.length < batch.size()) {
            keys.highs = new long[batch.size()];
            keys.lows = new long[batch.size()];
            keys.rows = new long[batch.size()];
        }
        int count = 0;
        for (int i = 0; i < batch.size(); i++) {
            if (encoder.encode(batch.row(i))) {
                hasher.hash(encoder.bytes(), encoder.length());
                keys.highs[count] = hasher.high();
                keys.lows[count] = hasher.low();
                keys.rows[count++] = batch.rowIndex(i);
            }
        }
        keys.keyCount = count;
        keys.rowCount = batch.size();
    }
}
