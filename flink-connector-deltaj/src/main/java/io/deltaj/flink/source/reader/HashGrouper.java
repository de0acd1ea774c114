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
 * Brings entries with equal values together, in bounded memory, by the values' SHA-256. Entries
 * come back by ascending {@link Entry#hash}, and those of one hash in the order they were added.
 */
final class HashGrouper implements Closeable {
    // Offsets hold the hash, and many JSON tools round larger numbers.
    private static final int HASH_BITS = 52;
    private static final long LEAST_MEMORY = 1 << 20;
    private static final long MOST_MEMORY = 64 << 20;
    private static final int CHUNKS_IN_MEMORY = 128;
    private static final List<Field> FIELDS =
            List.of(
                    Field.required("rest", FieldType.Simple.INT64),
                    Field.required("number", FieldType.Simple.INT64),
                    Field.required("bytes", FieldType.Simple.BINARY));

    private final RowDataSerializer serializer;
    private final MessageDigest digest = sha256();
    private final long memory;
    private final BatchSorter sorter;
    private @Nullable SortedRows sorted;
    private @Nullable KeyedBatch batch;
    private int row;

    /**
     * @param rest 64 more bits of the digest, which tell apart values of one hash
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Entry(long hash, long rest, long number, byte[] bytes) {}

    /** Takes half of a writer's memory, since the slot may hold a writer too. */
    HashGrouper(RowType valueType, WriterResources resources) {
        this.serializer = new RowDataSerializer(valueType);
        this.memory = Math.max(LEAST_MEMORY, Math.min(MOST_MEMORY, resources.memoryBudget() / 2));
        this.sorter =
                new BatchSorter(
                        FIELDS, resources.temporaryDirectory(), memory / CHUNKS_IN_MEMORY, memory);
    }

    /** Adds an entry that carries a number and some bytes. */
    void add(RowData value, long number, byte[] bytes) throws IOException {
        // Flink's keyed state relies on this form too: equal values have equal bytes, for good.
        BinaryRowData binary = serializer.toBinaryRow(value);
        digest.update(binary.getSegments()[0].getArray(), 0, binary.getSizeInBytes());
        ByteBuffer hash = ByteBuffer.wrap(digest.digest());
        ColumnBatch entries = sorter.batch();
        ((LongVector) entries.column(0)).append(hash.getLong(Long.BYTES));
        ((LongVector) entries.column(1)).append(number);
        ((BytesVector) entries.column(2)).append(bytes);
        entries.endRow();
        sorter.added(hash.getLong(0) >>> (Long.SIZE - HASH_BITS), 3 * Long.BYTES + bytes.length);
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
