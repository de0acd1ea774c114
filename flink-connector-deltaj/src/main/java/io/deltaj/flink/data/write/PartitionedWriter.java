package io.deltaj.flink.data.write;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.TableError;
import io.deltaj.flink.data.file.FileLayout;
import io.deltaj.log.partition.PartitionValues;
import io.deltaj.log.schema.IntervalType;
import io.deltaj.log.schema.IntervalValues;
import io.deltaj.log.schema.StructField;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;

import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Completes and checks each row, finds its partition, and copies it into that partition's buffer.
 */
final class PartitionedWriter implements Closeable {
    private static final int MAX_SCRATCH_BYTES = 1 << 16;
    private static final int MAX_CHECKED_PARTITIONS = 4096;

    private final Storage storage;
    private final FileLayout layout;
    private final WriterResources resources;
    private final StaticPartition staticPartition;
    private final RowRules rules;
    private final RowCopier stored;
    private final RowCopier partitionKey;
    private PartitionIndex index;
    private PartitionBuffers buffers;

    /**
     * Partitions whose values passed {@link #check}, which then need not format them for each row.
     */
    private PartitionIndex checked;

    /** Takes the values of a row that is only checked. */
    private @Nullable ColumnBatch scratch;

    /** Set while a row or a flush is under way, so it stays set if that fails halfway. */
    private boolean broken;

    private int partition;
    private int rowBytes;
    private volatile long bufferedBytes;

    PartitionedWriter(
            Storage storage, WritePlan plan, FileLayout layout, WriterResources resources) {
        this.storage = storage;
        this.layout = layout;
        this.resources = resources;
        this.staticPartition = new StaticPartition(plan);
        this.rules = new RowRules(plan, staticPartition, !layout.holdsChanges());
        CopierFactory copiers = new CopierFactory(plan.root(), plan.columns(), rules.rowType());
        this.stored = copiers.create(layout.storedColumns());
        this.partitionKey = copiers.create(layout.columns().partitions());
        this.index = newIndex();
        this.checked = newIndex();
        this.buffers = new PartitionBuffers(storage, layout, resources);
    }

    /** Throws if a writer cannot be opened for this plan. */
    static void validate(WritePlan plan, FileLayout layout) {
        RowRules rules = new RowRules(plan, new StaticPartition(plan), true);
        CopierFactory copiers = new CopierFactory(plan.root(), plan.columns(), rules.rowType());
        copiers.create(layout.storedColumns());
        copiers.create(layout.columns().partitions());
    }

    /**
     * Returns the batch that the row went to. Append its trailing columns, then end the row. A
     * {@link BadRowException} leaves the writer as it was.
     */
    ColumnBatch beginRow(RowData input) {
        begin();
        try {
            RowData row = rules.apply(input);
            partition = index.find(row);
            return partition < buffers.partitionCount() ? copy(row) : copyToNewPartition(row);
        } catch (BadRowException e) {
            broken = false;
            throw e;
        }
    }

    private ColumnBatch copyToNewPartition(RowData row) {
        Map<String, String> values = partitionValues(index);
        if (partition == 0) {
            // Resize the buffers: writers opened since the last flush may have cut the budget.
            buffers = new PartitionBuffers(storage, layout, resources);
        }
        buffers.addPartition(values);
        ColumnBatch batch = copy(row);
        index.addLast();
        return batch;
    }

    private ColumnBatch copy(RowData row) {
        ColumnBatch batch = buffers.batchOf(partition);
        try {
            rowBytes = stored.copy(row, batch.asStruct());
        } catch (BadRowException e) {
            buffers.abandonRow(partition);
            throw e;
        }
        return batch;
    }

    /** Throws what {@link #beginRow} would throw for this row's values, and keeps nothing of it. */
    void check(RowData input) {
        RowData row = rules.apply(input);
        if (checked.size() == MAX_CHECKED_PARTITIONS) {
            checked = newIndex();
        }
        if (checked.find(row) == checked.size()) {
            partitionValues(checked);
            checked.addLast();
        }
        ColumnBatch batch = scratch == null ? ColumnBatch.of(layout.fields()) : scratch;
        // The batch is dropped if the row is bad or huge, since its arrays may then be huge too.
        scratch = null;
        if (stored.copy(row, batch.asStruct()) <= MAX_SCRATCH_BYTES) {
            batch.reset();
            scratch = batch;
        }
    }

    /** Returns the row's handle. */
    long endRow() throws IOException {
        long row = buffers.endRow(partition, rowBytes);
        if (buffers.isMemoryCheckDue()) {
            bufferedBytes = buffers.keepWithinBudget();
        }
        broken = false;
        return FlushOutput.rowHandle(partition, row);
    }

    FlushOutput flush() throws IOException {
        begin();
        FlushOutput files = new FlushOutput(buffers.finish());
        index = newIndex();
        buffers = new PartitionBuffers(storage, layout, resources);
        bufferedBytes = 0;
        broken = false;
        return files;
    }

    long bufferedBytes() {
        return bufferedBytes;
    }

    private PartitionIndex newIndex() {
        return new PartitionIndex(layout.columns().partitions(), partitionKey);
    }

    private void begin() {
        if (broken) {
            throw TableError.cannot(
                            "write to",
                            layout.settings().root(),
                            "the writer has failed or was closed, and may have lost rows")
                    .remedy("Restart from the last checkpoint");
        }
        broken = true;
    }

    /** Returns the partition values of the row that an index last looked up. */
    private Map<String, String> partitionValues(PartitionIndex lookup) {
        Map<String, String> values = new LinkedHashMap<>();
        List<String> keys = layout.columns().partitionKeys();
        for (int i = 0; i < keys.size(); i++) {
            StructField column = layout.columns().partitions().get(i);
            Object value = lookup.lastValue(i);
            String text;
            try {
                text = PartitionValues.format(value, column.type());
                PartitionValues.checkLength(text);
                checkReadable(text, column);
                staticPartition.check(column, text);
                if (value != null && column.type() instanceof IntervalType) {
                    text = IntervalValues.format(value, column);
                }
            } catch (IllegalArgumentException | ArithmeticException e) {
                Location table = layout.settings().root();
                throw TableError.cannot(
                                "write to",
                                table,
                                "a row has an invalid value in the partition column `%.100s`: %s",
                                column.name(),
                                e.getMessage())
                        .as(BadRowException.of(table, Reason.PARTITION, column.name()))
                        .withQuotedRemedy();
            }
            values.put(keys.get(i), text);
        }
        return values;
    }

    /** Readers parse fewer years than a date can have, and such a file would fail every scan. */
    private static void checkReadable(@Nullable String text, StructField column) {
        try {
            PartitionValues.parse(text, column.type());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "Readers cannot parse '%s' as a %s. Correct or filter out such rows."
                            .formatted(text, column.type()),
                    e);
        }
    }

    @Override
    public void close() throws IOException {
        broken = true;
        bufferedBytes = 0;
        buffers.close();
    }
}
