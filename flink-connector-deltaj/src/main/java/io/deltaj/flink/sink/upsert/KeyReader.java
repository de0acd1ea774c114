package io.deltaj.flink.sink.upsert;

import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.data.type.Types;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.schema.StructField;
import io.deltaj.log.schema.StructType;

import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.List;

/** Reads the key columns of data files, and hashes them a batch at a time. */
final class KeyReader {
    private final DeltaLog log;
    private final ReadPlan plan;
    private final KeyEncoder encoder;
    private final KeyHasher hasher;
    private long[] highs = {};
    private long[] lows = {};
    private long[] addresses = {};

    /** Takes the first {@code count} entries of arrays that are reused. */
    interface Visitor {
        void accept(long[] highs, long[] lows, long[] addresses, int count) throws IOException;
    }

    KeyReader(DeltaLog log, Metadata metadata, List<String> key, KeyHasher hasher) {
        StructType schema = metadata.schema();
        RowType type =
                Types.toFlink(
                        new StructType(
                                key.stream()
                                        .map(
                                                name ->
                                                        new StructField(
                                                                name,
                                                                schema.find(name)
                                                                        .orElseThrow()
                                                                        .type(),
                                                                true))
                                        .toList()));
        this.log = log;
        this.plan = ReadPlan.of(log.root(), metadata, type);
        this.encoder = new KeyEncoder(type, key);
        this.hasher = hasher;
    }

    Metadata metadata() {
        return plan.metadata();
    }

    /** Visits a file's live rows, but for those with a null in the key, which nothing matches. */
    void read(IndexedFile file, Visitor visitor) throws IOException {
        try (DataFileReader reader =
                DataFileReader.open(log.storage(), plan, FileSlice.of(file.add()), 0)) {
            for (RowBatch batch = reader.next(); batch != null; batch = reader.next()) {
                file.countLiveRows(batch.size());
                int count = hash(batch, file.id());
                visitor.accept(highs, lows, addresses, count);
            }
        }
    }

    private int hash(RowBatch batch, int fileId) {
        if (highs.length < batch.size()) {
            highs = new long[batch.size()];
            lows = new long[batch.size()];
            addresses = new long[batch.size()];
        }
        int count = 0;
        for (int i = 0; i < batch.size(); i++) {
            if (encoder.encode(batch.row(i))) {
                hasher.hash(encoder.bytes(), encoder.length());
                highs[count] = hasher.high();
                lows[count] = hasher.low();
                addresses[count++] = IndexedFile.address(fileId, batch.rowIndex(i));
            }
        }
        return count;
    }
}
