package io.deltaj.flink.data.write;

import io.deltaj.log.schema.ParquetSchemas;
import io.deltaj.log.schema.StructType;
import io.deltaj.log.schema.VectorValues;
import io.deltaj.parquet.vector.BooleanVector;
import io.deltaj.parquet.vector.BytesVector;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.parquet.vector.ColumnVector;
import io.deltaj.parquet.vector.DoubleVector;
import io.deltaj.parquet.vector.FloatVector;
import io.deltaj.parquet.vector.IntVector;
import io.deltaj.parquet.vector.LongVector;

import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;

/**
 * Numbers partitions as they first appear. A row's values are copied into vectors and looked up in
 * an open-addressing hash table of the values seen so far, so that finding a partition allocates
 * nothing.
 */
final class PartitionIndex {
    private static final long MIX = 0x9E3779B97F4A7C15L;

    private final StructType columns;
    private final RowCopier copier;
    private final ColumnBatch probe;

    /** Row n holds the values of partition n. */
    private final ColumnBatch known;

    /** A partition's number plus one, or zero for a free slot. At most half are in use. */
    private int[] slots = new int[64];

    PartitionIndex(StructType columns, RowCopier copier) {
        this.columns = columns;
        this.copier = copier;
        this.probe = ColumnBatch.of(ParquetSchemas.fields(columns));
        this.known = ColumnBatch.of(ParquetSchemas.fields(columns));
    }

    /**
     * Returns the number of a row's partition. A new partition gets the next one, once it is added.
     */
    int find(RowData row) {
        if (probe.columnCount() == 0) {
            return 0;
        }
        probe.reset();
        copier.copy(row, probe.asStruct());
        probe.endRow();
        for (int slot = firstSlot(probe, 0);
                slots[slot] != 0;
                slot = (slot + 1) & (slots.length - 1)) {
            if (matchesProbe(slots[slot] - 1)) {
                return slots[slot] - 1;
            }
        }
        return known.size();
    }

    int size() {
        return known.size();
    }

    /** Returns a partition value of the row that was last looked up. */
    @Nullable Object lastValue(int column) {
        return VectorValues.get(probe.column(column), columns.get(column).type(), 0);
    }

    /** Adds the new partition of the row that was last looked up. */
    void addLast() {
        known.appendFrom(probe, 0);
        if (2 * known.size() > slots.length) {
            grow();
        } else {
            place(known.size() - 1);
        }
    }

    private void grow() {
        slots = new int[2 * slots.length];
        for (int partition = 0; partition < known.size(); partition++) {
            place(partition);
        }
    }

    private void place(int partition) {
        int slot = firstSlot(known, partition);
        while (slots[slot] != 0) {
            slot = (slot + 1) & (slots.length - 1);
        }
        slots[slot] = partition + 1;
    }

    private int firstSlot(ColumnBatch batch, int row) {
        long hash = 0;
        for (int column = 0; column < batch.columnCount(); column++) {
            ColumnVector vector = batch.column(column);
            if (vector instanceof BytesVector bytes) {
                byte[] data = bytes.data();
                for (int i = bytes.start(row), end = i + bytes.length(row); i < end; i++) {
                    hash = 31 * hash + data[i];
                }
            } else if (!vector.isNull(row)) {
                hash += bits(vector, row);
            }
            hash = (hash ^ (hash >>> 32)) * MIX;
        }
        return (int) (hash >>> 32) & (slots.length - 1);
    }

    private boolean matchesProbe(int partition) {
        for (int column = 0; column < probe.columnCount(); column++) {
            if (!equal(probe.column(column), known.column(column), partition)) {
                return false;
            }
        }
        return true;
    }

    private static boolean equal(ColumnVector single, ColumnVector many, int row) {
        if (single.isNull(0) || many.isNull(row)) {
            return single.isNull(0) == many.isNull(row);
        }
        if (single instanceof BytesVector one && many instanceof BytesVector other) {
            return Arrays.equals(
                    one.data(),
                    one.start(0),
                    one.start(0) + one.length(0),
                    other.data(),
                    other.start(row),
                    other.start(row) + other.length(row));
        }
        return bits(single, 0) == bits(many, row);
    }

    private static long bits(ColumnVector vector, int row) {
        if (vector instanceof IntVector ints) {
            return ints.get(row);
        } else if (vector instanceof LongVector longs) {
            return longs.get(row);
        } else if (vector instanceof BooleanVector booleans) {
            return booleans.get(row) ? 1 : 0;
        } else if (vector instanceof FloatVector floats) {
            return Float.floatToIntBits(floats.get(row));
        }
        return Double.doubleToLongBits(((DoubleVector) vector).get(row));
    }
}
