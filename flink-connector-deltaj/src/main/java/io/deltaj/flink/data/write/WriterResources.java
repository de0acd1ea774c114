package io.deltaj.flink.data.write;

import org.apache.flink.annotation.Internal;

import java.nio.file.Path;

/**
 * What one writer may use.
 *
 * @param memoryBudget heap bytes over all partitions
 * @param temporaryDirectory a local folder for the rows that do not fit
 */
@Internal
public record WriterResources(long memoryBudget, Path temporaryDirectory) {
    private static final long MIN_BUDGET = 8L << 20;
    private static final long MAX_BUDGET = 512L << 20;

    /** Returns resources for a writer that is alone in its process. */
    public static WriterResources standalone() {
        return new WriterResources(defaultBudget(1), Path.of(System.getProperty("java.io.tmpdir")));
    }

    /** Returns one slot's share of a quarter of the heap. */
    public static long defaultBudget(int slots) {
        long share = Runtime.getRuntime().maxMemory() / 4 / Math.max(1, slots);
        return Math.max(MIN_BUDGET, Math.min(MAX_BUDGET, share));
    }
}
