package io.deltaj.flink.source.reader;

import io.deltaj.flink.data.sort.BatchSorter;
import io.deltaj.flink.data.sort.KeyedBatch;
import io.deltaj.flink.data.sort.SortedRows;
import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.parquet.Field;
import io.deltaj.parquet.FieldType;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.vector.LongVector;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;

/**
 * Groups entries by a row value in bounded memory, by sorting them on the value's SHA-256. Entries
 * come back by ascending {@link Entry#hash}, and those of one hash in the order they were added.
 */
final class HashGrouper implements Closeable {
    // Offsets contain the hash, and many JSON tools round numbers of more bits.
    private static final int HASH_BITS = 52;
    private static final long MIN_MEMORY = 1 << 20;
    private static final long MAX_MEMORY = 64 << 20;
    private static final int CHUNKS_IN_MEMORY = 128;
    private static final List<Field> FIELDS =
            List.of(
                    Field.required("hash_suffix", FieldType.Simple.INT64),
                    Field.required("tag", FieldType.Simple.INT64),
                    Field.required("payload", FieldType.Simple.BINARY));

    private final RowDataSerializer serializer;
    private final MessageDigest sha256 = sha256();
    private final long memory;
    private final BatchSorter sorter;
    private @Nullable SortedRows sorted;
    private @Nullable KeyedBatch batch;
    private int row;

    /**
     * The leading bits of a value's SHA-256.
     *
     * @param suffix 64 more bits, which tell apart different values with one hash
     */
    record Digest(long hash, long suffix) {}

    @SuppressWarnings("ArrayRecordComponent")
    record Entry(long hash, long hashSuffix, long tag, byte[] payload) {}

    /** Uses half of a writer's memory budget, since a writer may run in the same slot. */
    HashGrouper(RowType valueType, WriterResources resources) {
        this.serializer = new RowDataSerializer(valueType);
        this.memory = Math.max(MIN_MEMORY, Math.min(MAX_MEMORY, resources.memoryBudget() / 2));
        this.sorter =
                new BatchSorter(
                        FIELDS, resources.temporaryDirectory(), memory / CHUNKS_IN_MEMORY, memory);
    }

    Digest digestOf(RowData value) {
        // Equal values have equal binary rows in every Flink release, since keyed state relies on
        // that too.
        BinaryRowData binary = serializer.toBinaryRow(value);
        sha256.update(binary.getSegments()[0].getArray(), 0, binary.getSizeInBytes());
        ByteBuffer bits = ByteBuffer.wrap(sha256.digest());
        return new Digest(bits.getLong(0) >>> (Long.SIZE - HASH_BITS), bits.getLong(Long.BYTES));
    }

    /** Adds an entry under a value's digest. The tag and the payload come back unchanged. */
    void add(Digest digest, long tag, byte[] payload) throws IOException {
        ColumnBatch entries = sorter.batch();
        ((LongVector) entries.column(0)).append(digest.suffix());
        ((LongVector) entries.column(1)).append(tag);
        ((BytesVector) entries.column(2)).append(payload);
        entries.endRow();
        sorter.added(digest.hash(), 3 * Long.BYTES + payload.length);
        if (entries.size() % 16 == 1 && sorter.memorySize() > memory) {
            sorter.spill();
        }
    }

    /** Ends the input, and returns the next entry or null. */
    @Nullable Entry next() throws IOException {
        if (sorted == null || (batch != null && row == batch.size())) {
            SliceBatchReader.checkInterrupt();
            sorted = sorted == null ? sorter.sorted() : sorted;
            batch = sorted.next();
            row = 0;
        }
        if (batch == null) {
            return null;
        }
        ColumnBatch entries = batch.rows();
        int at = row++;
        return new Entry(
                batch.keys().get(at),
                ((LongVector) entries.column(0)).get(at),
                ((LongVector) entries.column(1)).get(at),
                ((BytesVector) entries.column(2)).getBytes(at));
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM has SHA-256.", e);
        }
    }

    @Override
    public void close() throws IOException {
        try (sorter) {
            if (sorted != null) {
                sorted.close();
            }
        }
    }
}
