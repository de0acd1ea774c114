package io.deltaj.flink.sink.upsert.keys;

import io.deltaj.common.Internal;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.key.KeyEncoder;
import io.deltaj.flink.data.key.KeyHasher;
import io.deltaj.flink.data.key.PrimaryKey;
import io.deltaj.flink.data.read.DataFileReader;
import io.deltaj.flink.data.read.FileSlice;
import io.deltaj.flink.data.read.ReadPlan;
import io.deltaj.flink.data.read.RowBatch;
import io.deltaj.flink.data.rewrite.FileVersion;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.AddFile;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.dv.DeletionVector;
import io.deltaj.log.stats.FileStats;

import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

import java.io.IOException;

/** Reads the key columns of data files, and hashes them a batch at a time. */
@Internal
public final class KeyReader {
    public static final KeyTest EVERY_KEY = (key, length) -> true;

    private final DeltaLog log;
    private final ReadPlan plan;
    private final KeyEncoder encoder;
    private final KeyHasher hasher;
    private final Batch keys = new Batch();

    /**
     * Some rows of a file, whatever its deletion vector.
     *
     * @param positions null for all rows
     */
    public record Rows(AddFile file, @Nullable DeletionVector positions) {
        /**
         * The log's count is capped by the file's size, so that a wrong one cannot fill the disk.
         */
        public long estimatedCount() {
            return positions != null
                    ? positions.cardinality()
                    : Math.min(FileStats.numRecords(file).orElse(0), Byte.SIZE * file.size());
        }
    }

    /** The hashes of some keys, valid until the next batch is read. */
    public static final class Batch {
        private long[] highs = {};
        private long[] lows = {};

        /** Each key's position in its file. */
        private long[] rows = {};

        private int count;

        public int count() {
            return count;
        }

        /** Drops the keys that a filter rules out. */
        void retain(HashFilter filter) {
            int kept = 0;
            for (int i = 0; i < count; i++) {
                highs[kept] = highs[i];
                lows[kept] = lows[i];
                rows[kept] = rows[i];
                kept += filter.mayContain(highs[i]) ? 1 : 0;
            }
            count = kept;
        }

        /** Visits each hash with its row, in groups whose cache misses in a table overlap. */
        public void forEach(LongHashTable table, LongHashTable.Visitor visitor) throws IOException {
            for (int from = 0; from < count; from += LongHashTable.PREFETCH_GROUP) {
                int to = Math.min(count, from + LongHashTable.PREFETCH_GROUP);
                table.prefetch(highs, from, to);
                for (int i = from; i < to; i++) {
                    visitor.accept(highs[i], lows[i], rows[i]);
                }
            }
        }
    }

    /** Sees each encoded key, and says whether to pass it on. */
    public interface KeyTest {
        boolean accepts(byte[] key, int length);
    }

    public interface Visitor {
        void accept(Batch batch) throws IOException;
    }

    public KeyReader(DeltaLog log, Metadata metadata, PrimaryKey key, KeyHasher hasher) {
        RowType type = key.typeIn(metadata.schema());
        this.log = log;
        this.plan = ReadPlan.of(log.root(), metadata, type);
        this.encoder = key.encoder(type);
        this.hasher = hasher;
    }

    /** Visits the keys of a file's live rows. */
    public void read(FileVersion file, KeyTest test, Visitor visitor) throws IOException {
        read(new Rows(file.entry(), null), file.deleted(), test, visitor);
    }

    /** Visits the keys of some rows. A key with a null matches nothing, and is skipped too. */
    public void read(Rows rows, DeletionVector skipped, KeyTest test, Visitor visitor)
            throws IOException {
        AddFile file = rows.file();
        ThrowingConsumer<RowBatch, IOException> hashing =
                batch -> {
                    checkAddressable(file, batch);
                    hash(batch, skipped, test);
                    visitor.accept(keys);
                };
        DeletionVector positions = rows.positions();
        if (positions == null) {
            DataFileReader.forEachBatch(
                    log.storage(), plan, FileSlice.of(file).withRows(null, null), hashing);
        } else {
            DataFileReader.forEachBatch(log.storage(), plan, file, positions, hashing);
        }
    }

    private void checkAddressable(AddFile file, RowBatch batch) {
        if (batch.rowIndex(batch.size() - 1) > RowAddress.MAX_ROW) {
            throw TableError.of(
                            log.root(),
                            "has over 4 billion rows in the file %s, too many for upserts",
                            file.path())
                    .remedy("Rewrite it into smaller files");
        }
    }

    private void hash(RowBatch batch, DeletionVector skipped, KeyTest test) {
        if (keys.highs.length < batch.size()) {
            keys.highs = new long[batch.size()];
            keys.lows = new long[batch.size()];
            keys.rows = new long[batch.size()];
        }
        int count = 0;
        long nextSkipped = skipped.next(batch.rowIndex(0));
        boolean skipsAny = nextSkipped >= 0 && nextSkipped <= batch.rowIndex(batch.size() - 1);
        for (int i = 0; i < batch.size(); i++) {
            long row = batch.rowIndex(i);
            if (!(skipsAny && skipped.contains(row))
                    && encoder.encode(batch.row(i))
                    && test.accepts(encoder.bytes(), encoder.length())) {
                hasher.hash(encoder.bytes(), encoder.length());
                keys.highs[count] = hasher.high();
                keys.lows[count] = hasher.low();
                keys.rows[count++] = row;
            }
        }
        keys.count = count;
    }
}
