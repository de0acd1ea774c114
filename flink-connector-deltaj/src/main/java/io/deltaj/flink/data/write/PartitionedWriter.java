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

import java.io.Closeable;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Completes and checks each row, finds its partition, and copies it into that partition's buffer.
 */
final class PartitionedWriter implements Closeable {
    private final Storage storage;
    private final FileLayout layout;
    private final WriterResources resources;
    private final StaticPartition staticPartition;
    private final RowRules rules;
    private final RowCopier stored;
    private final RowCopier partitionKey;
    private PartitionIndex index;
    private PartitionBuffers buffers;

    /** Set while a row or a flush is under way, so it stays set if that fails. */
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
        this.index = new PartitionIndex(layout.columns().partitions(), partitionKey);
        this.buffers = new PartitionBuffers(storage, layout, resources);
    }

    /** Throws if a writer cannot be opened for this plan. */
    static void validate(WritePlan plan, FileLayout layout) {
        RowRules rules = new RowRules(plan, new StaticPartition(plan), true);
        CopierFactory copiers = new CopierFactory(plan.root(), plan.columns(), rules.rowType());
        copiers.create(layout.storedColumns());
        copiers.create(layout.columns().partitions());
    }

    /** Returns the batch that the row went to. Append its trailing columns, then end the row. */
    ColumnBatch beginRow(RowData input) {
        begin();
        RowData row = rules.apply(input);
        partition = index.find(row);
        if (partition == buffers.partitionCount()) {
            if (partition == 0) {
                // Resize the buffers: writers opened since the last flush may have cut the budget.
                buffers = new PartitionBuffers(storage, layout, resources);
            }
            buffers.addPartition(partitionValues(partition));
        }
        ColumnBatch batch = buffers.batchOf(partition);
        rowBytes = stored.copy(row, batch.asStruct());
        return batch;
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
        index = new PartitionIndex(layout.columns().partitions(), partitionKey);
        buffers = new PartitionBuffers(storage, layout, resources);
        bufferedBytes = 0;
        broken = false;
        return files;
    }

    long bufferedBytes() {
        return bufferedBytes;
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

    private Map<String, String> partitionValues(int number) {
        Map<String, String> values = new LinkedHashMap<>();
        List<String> keys = layout.columns().partitionKeys();
        for (int i = 0; i < keys.size(); i++) {
            StructField column = layout.columns().partitions().get(i);
            Object value = index.value(number, i);
            String text;
            try {
                text = PartitionValues.format(value, column.type());
                PartitionValues.checkLength(text);
                staticPartition.check(column, text);
                if (value != null && column.type() instanceof IntervalType) {
                    text = IntervalValues.format(value, column);
                }
            } catch (IllegalArgumentException e) {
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

    @Override
    public void close() throws IOException {
        broken = true;
        bufferedBytes = 0;
        buffers.close();
    }
}
