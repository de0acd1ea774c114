package io.deltaj.flink.data.sort;

import io.deltaj.parquet.Field;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.DoubleVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.LongVector;

import org.jspecify.annotations.Nullable;

import java.util.List;

/** Sorts the addresses of buffered rows, and then gathers the rows a column at a time. */
final class MemoryRun implements SortedRows {
    /** An address has the row in this many low bits, and the chunk's number above them. */
    static final int ROW_BITS = 11;

    /** Two arrays of keys and two of addresses, while sorting. */
    static final int BYTES_PER_ROW = 2 * (Long.BYTES + Integer.BYTES);

    private static final int ROW_MASK = (1 << ROW_BITS) - 1;

    /** Indexed by column, then by chunk. */
    private final ColumnVector[][] columns;

    private final int[][] rowBytes;
    private final long batchBytes;
    private final KeyedBatch out;
    private long[] keys;
    private int[] addresses;
    private int position;

    /** Some buffered rows, and about how many bytes each takes. */
    record Chunk(KeyedBatch batch, IntVector rowBytes) {}

    MemoryRun(List<Field> fields, List<Chunk> chunks, long batchBytes) {
        int rows = chunks.stream().mapToInt(chunk -> chunk.batch().size()).sum();
        this.columns = new ColumnVector[fields.size()][chunks.size()];
        this.rowBytes = new int[chunks.size()][];
        this.batchBytes = batchBytes;
        this.out = KeyedBatch.empty(fields);
        this.keys = new long[rows];
        this.addresses = new int[rows];
        int next = 0;
        for (int chunk = 0; chunk < chunks.size(); chunk++) {
            KeyedBatch batch = chunks.get(chunk).batch();
            rowBytes[chunk] = chunks.get(chunk).rowBytes().values();
            for (int column = 0; column < columns.length; column++) {
                columns[column][chunk] = batch.rows().column(column);
            }
            for (int row = 0; row < batch.size(); row++) {
                keys[next] = batch.keys().get(row);
                addresses[next++] = (chunk << ROW_BITS) | row;
            }
        }
        sort();
    }

    /** A stable LSD radix sort, which skips the bytes that are equal in all keys. */
    private void sort() {
        long differing = 0;
        for (long key : keys) {
            differing |= key ^ keys[0];
        }
        long[] spareKeys = new long[keys.length];
        int[] spareAddresses = new int[keys.length];
        for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) {
            if (((differing >>> shift) & 0xFF) != 0) {
                long[] oldKeys = keys;
                int[] oldAddresses = addresses;
                distribute(shift, spareKeys, spareAddresses);
                spareKeys = oldKeys;
                spareAddresses = oldAddresses;
            }
        }
    }

    private void distribute(int shift, long[] newKeys, int[] newAddresses) {
        int[] starts = new int[257];
        for (long key : keys) {
            starts[(int) ((key >>> shift) & 0xFF) + 1]++;
        }
        for (int digit = 1; digit < starts.length; digit++) {
            starts[digit] += starts[digit - 1];
        }
        for (int i = 0; i < keys.length; i++) {
            int target = starts[(int) ((keys[i] >>> shift) & 0xFF)]++;
            newKeys[target] = keys[i];
            newAddresses[target] = addresses[i];
        }
        keys = newKeys;
        addresses = newAddresses;
    }

    @Override
    public @Nullable KeyedBatch next() {
        int from = position;
        int limit = Math.min(keys.length, from + (1 << ROW_BITS));
        for (long bytes = 0; position < limit && bytes < batchBytes; position++) {
            bytes += rowBytes[addresses[position] >>> ROW_BITS][addresses[position] & ROW_MASK];
        }
        int count = position - from;
        if (count == 0) {
            return null;
        }
        out.reset();
        for (int column = 0; column < columns.length; column++) {
            gather(columns[column], from, position, out.rows().column(column));
        }
        out.rows().endRows(count);
        System.arraycopy(keys, from, out.keys().extend(count), 0, count);
        return out;
    }

    private void gather(ColumnVector[] chunks, int from, int to, ColumnVector target) {
        for (int i = from; i < to; i++) {
            ColumnVector source = chunks[addresses[i] >>> ROW_BITS];
            int row = addresses[i] & ROW_MASK;
            if (source.isNull(row)) {
                target.appendNull();
            } else if (source instanceof LongVector longs) {
                ((LongVector) target).append(longs.get(row));
            } else if (source instanceof BytesVector bytes) {
                ((BytesVector) target).append(bytes.data(), bytes.start(row), bytes.length(row));
            } else if (source instanceof IntVector ints) {
                ((IntVector) target).append(ints.get(row));
            } else if (source instanceof DoubleVector doubles) {
                ((DoubleVector) target).append(doubles.get(row));
            } else {
                target.appendFrom(source, row);
            }
        }
    }

    @Override
    public void close() {}
}
