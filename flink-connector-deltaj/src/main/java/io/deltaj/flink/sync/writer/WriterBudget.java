package io.deltaj.flink.sync.writer;

import io.deltaj.flink.data.write.BackgroundPool;
import io.deltaj.flink.data.write.WriterResources;

import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Divides one subtask's memory among all that its tables need. The whole may shrink at any time.
 */
final class WriterBudget {
    /** About what an open table holds without its caches: its log's state, and its plan. */
    private static final int BYTES_PER_OPEN_TABLE = 128 << 10;

    private static final int MIN_OPEN_TABLES = 16;
    private static final long MAX_BYTES_BEFORE_STREAMING = 1 << 20;
    private static final long MIN_BACKLOG_BYTES = 256 << 20;

    private final WriterResources all;
    private final long minBacklog;
    private final BackgroundPool background;
    private final AtomicInteger tablesWithFiles = new AtomicInteger();

    WriterBudget(WriterResources all) {
        this(all, MIN_BACKLOG_BYTES);
    }

    WriterBudget(WriterResources all, long minBacklog) {
        this.minBacklog = minBacklog;
        this.all = all;
        this.background = BackgroundPool.shared(() -> eighths(1));
    }

    private long eighths(int count) {
        return all.memoryBudget() / 8 * count;
    }

    /** Returns the heap for the events that wait. */
    long forQueues() {
        return eighths(2);
    }

    /** Returns the heap for the key indexes and buffers that tables keep between barriers. */
    long forCaches() {
        return eighths(2);
    }

    /**
     * Returns a table's resources. Its budget is an equal share among the tables with open files.
     */
    WriterResources forTable(BackgroundPool view) {
        return all.withBudget(() -> eighths(3) / Math.max(1, tablesWithFiles.get()))
                .withBackground(view);
    }

    void filesOpened() {
        tablesWithFiles.incrementAndGet();
    }

    void filesClosed() {
        tablesWithFiles.decrementAndGet();
    }

    BackgroundPool background() {
        return background;
    }

    long maxOpenTables() {
        return Math.max(MIN_OPEN_TABLES, all.memoryBudget() / BYTES_PER_OPEN_TABLE);
    }

    /** Returns the size from which a table's events are worth an open file. */
    long bytesBeforeStreaming() {
        return Math.min(MAX_BYTES_BEFORE_STREAMING, forQueues() / 4);
    }

    /**
     * Returns how much may wait in memory and on disk. Queueing is faster than writing, so without
     * a limit a fast source would leave a barrier more work than a checkpoint has time for.
     */
    long maxBacklog() {
        return Math.max(minBacklog, 4 * all.memoryBudget());
    }

    Path temporaryDirectory() {
        return all.temporaryDirectory();
    }
}
