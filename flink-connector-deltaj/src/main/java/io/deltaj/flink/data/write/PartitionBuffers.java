package io.deltaj.flink.data.write;

import io.deltaj.flink.data.file.FileLayout;
import io.deltaj.flink.data.file.NewFile;
import io.deltaj.flink.data.file.RollingWriter;
import io.deltaj.flink.data.sort.BatchSorter;
import io.deltaj.flink.data.sort.KeyedBatch;
import io.deltaj.flink.data.sort.SortedRows;
import io.deltaj.parquet.vector.ColumnBatch;
import io.deltaj.storage.Storage;

import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Buffers the rows between two flushes, within one memory budget.
 *
 * <p>The first few partitions stream into open files. Rows of all other partitions wait in a
 * spilling sorter, and the flush writes them one partition at a time. Memory pressure therefore
 * ends row groups, not files, unless a file's footer takes more memory than its buffered rows.
 */
final class PartitionBuffers implements Closeable {
    private static final int BATCH_ROWS = 2048;
    private static final int MAX_STREAMED = 32;
    private static final int MEMORY_CHECKS_PER_BUDGET = 64;

    /** The least that an open file should be able to buffer, or its row groups get too small. */
    private static final int BATCHES_PER_OPEN_FILE = 8;

    /** What a remote store's client may buffer for an open file before it uploads a part. */
    private static final long UPLOAD_BUFFER_BYTES = 8 << 20;

    private final Storage storage;
    private final FileLayout layout;
    private final WriterResources resources;
    private final long batchBytes;
    private final long uploadBytes;
    private final List<PartitionState> partitions = new ArrayList<>();

    /** The batch being filled, for each partition that streams. */
    private final List<ColumnBatch> batches = new ArrayList<>();

    private final int streamed;
    private final BatchSorter waiting;
    private long budget;
    private long bytesSinceMemoryCheck;

    private static final class PartitionState {
        private final RollingWriter writer;
        private long rows;
        private long batchedBytes;

        PartitionState(RollingWriter writer) {
            this.writer = writer;
        }
    }

    PartitionBuffers(Storage storage, FileLayout layout, WriterResources resources) {
        this.storage = storage;
        this.layout = layout;
        this.resources = resources;
        this.budget = resources.memoryBudget();
        this.batchBytes = layout.batchBytes();
        boolean local = layout.settings().root().scheme().equals("file");
        this.uploadBytes = local ? 0 : Math.min(UPLOAD_BUFFER_BYTES, budget / 2);
        long affordable = budget / Math.max(BATCHES_PER_OPEN_FILE * batchBytes, 2 * uploadBytes);
        this.streamed = (int) Math.max(1, Math.min(MAX_STREAMED, affordable));
        this.waiting =
                new BatchSorter(
                        layout.fields(), resources.temporaryDirectory(), batchBytes, budget / 2);
    }

    int partitionCount() {
        return partitions.size();
    }

    void addPartition(Map<String, String> values) {
        partitions.add(new PartitionState(new RollingWriter(storage, layout, values)));
        if (batches.size() < streamed) {
            batches.add(ColumnBatch.of(layout.fields()));
        }
    }

    /** Returns the batch to append a partition's next row to. */
    ColumnBatch batchOf(int partition) {
        return partition < streamed ? batches.get(partition) : waiting.batch();
    }

    /** Takes back a row that was not ended, and its partition if that has no other row. */
    void abandonRow(int number) {
        ColumnBatch batch = batchOf(number);
        batch.abandonRow();
        if (partitions.get(number).rows == 0) {
            partitions.remove(number);
            if (number < streamed) {
                batches.remove(number);
            }
        } else if (number < streamed && batch.memorySize() > 2 * (batchBytes + batch.dataSize())) {
            // A huge row has grown the arrays, and nothing else would shrink them.
            ColumnBatch copy = ColumnBatch.of(layout.fields());
            copy.appendRange(batch, 0, batch.size());
            batches.set(number, copy);
        }
    }

    /** Returns the number of the row in its partition. */
    long endRow(int number, int bytes) throws IOException {
        PartitionState partition = partitions.get(number);
        ColumnBatch batch = batchOf(number);
        batch.endRow();
        bytesSinceMemoryCheck += bytes;
        if (number >= streamed) {
            waiting.added(number, bytes);
        } else {
            partition.batchedBytes += bytes;
            if (batch.size() == BATCH_ROWS || partition.batchedBytes >= batchBytes) {
                encode(number);
            }
        }
        return partition.rows++;
    }

    private void encode(int number) throws IOException {
        PartitionState partition = partitions.get(number);
        ColumnBatch batch = batches.get(number);
        partition.writer.write(batch, 0, batch.size());
        if (partition.batchedBytes > 2 * batchBytes) {
            // A huge row has grown the arrays, and reset() would keep them at that size.
            batches.set(number, ColumnBatch.of(layout.fields()));
        } else {
            batch.reset();
        }
        partition.batchedBytes = 0;
    }

    boolean isMemoryCheckDue() {
        return bytesSinceMemoryCheck > budget / MEMORY_CHECKS_PER_BUDGET;
    }

    /** Frees the largest buffers until the rest fits, and returns the bytes that are then held. */
    long keepWithinBudget() throws IOException {
        bytesSinceMemoryCheck = 0;
        budget = resources.memoryBudget();
        long held = memorySize();
        while (held > budget && freeLargest()) {
            long before = held;
            held = memorySize();
            if (held >= before) {
                break;
            }
        }
        return held;
    }

    private long memorySize() {
        long bytes = waiting.memorySize() + batches.size() * uploadBytes;
        for (int i = 0; i < batches.size(); i++) {
            bytes += batches.get(i).memorySize() + partitions.get(i).writer.memorySize();
        }
        return bytes;
    }

    /** Returns false if no buffer holds a full batch: tiny row groups cost more than they free. */
    private boolean freeLargest() throws IOException {
        RollingWriter largest = partitions.get(0).writer;
        for (PartitionState partition : partitions.subList(0, batches.size())) {
            if (partition.writer.memorySize() > largest.memorySize()) {
                largest = partition.writer;
            }
        }
        if (Math.max(waiting.memorySize(), largest.memorySize()) < batchBytes) {
            return false;
        }
        // Prefer ending a row group, because spilled rows are written twice.
        if (waiting.memorySize()
                > Math.max(largest.memorySize(), Math.min(budget / 2, streamedBytes()))) {
            waiting.spill();
        } else {
            largest.freeMemoryOrFinishFile();
        }
        return true;
    }

    private long streamedBytes() {
        return partitions.subList(0, batches.size()).stream()
                .mapToLong(partition -> partition.writer.memorySize())
                .sum();
    }

    /** Makes every row durable, and returns the files of each partition. */
    List<List<NewFile>> finish() throws IOException {
        for (int i = 0; i < batches.size(); i++) {
            encode(i);
        }
        if (partitions.size() > 1) {
            try (FileFinisher finisher = new FileFinisher()) {
                for (PartitionState partition : partitions.subList(0, batches.size())) {
                    finisher.finish(partition.writer);
                }
                finisher.awaitAll();
                batches.clear();
                writeWaiting(finisher);
                finisher.awaitAll();
            }
        }
        List<List<NewFile>> files = new ArrayList<>(partitions.size());
        for (PartitionState partition : partitions) {
            files.add(partition.writer.takeFiles());
        }
        return files;
    }

    private void writeWaiting(FileFinisher finisher) throws IOException {
        if (partitions.size() <= streamed) {
            return;
        }
        try (waiting;
                SortedRows sorted = waiting.sorted()) {
            long fileMemory =
                    Math.max(budget / 8, Math.min(budget / 2, budget - waiting.memorySize()));
            int open = streamed;
            for (KeyedBatch batch = sorted.next(); batch != null; batch = sorted.next()) {
                for (int from = 0, to; from < batch.size(); from = to) {
                    to = batch.endOfKey(from);
                    if (batch.keys().get(from) != open) {
                        finishWaiting(partitions.get(open).writer, finisher);
                        open = (int) batch.keys().get(from);
                    }
                    RollingWriter writer = partitions.get(open).writer;
                    writer.write(batch.rows(), from, to - from);
                    if (writer.memorySize() > Math.max(fileMemory, batchBytes)) {
                        writer.freeMemoryOrFinishFile();
                    }
                }
            }
            finishWaiting(partitions.get(open).writer, finisher);
        }
    }

    /** Only a small file may stay in memory while the next partition's is written. */
    private void finishWaiting(RollingWriter writer, FileFinisher finisher) throws IOException {
        if (writer.isSmallerThan(budget / 4 / FileFinisher.THREADS)) {
            finisher.finish(writer);
        } else {
            writer.finishFile();
        }
    }

    @Override
    public void close() throws IOException {
        List<Closeable> all = new ArrayList<>(List.of(waiting));
        partitions.forEach(partition -> all.add(partition.writer));
        try {
            IOUtils.closeAll(all);
        } catch (Exception e) {
            ExceptionUtils.rethrowIOException(e);
        }
    }
}
