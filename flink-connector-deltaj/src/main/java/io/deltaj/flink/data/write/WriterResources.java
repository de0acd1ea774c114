package io.deltaj.flink.data.write;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.taskmanager.TaskManagerRuntimeInfo;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.jspecify.annotations.Nullable;

import java.nio.file.Path;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;

/**
 * The memory and local disk that one writer or sorter may use.
 *
 * @param budget heap bytes over all partitions. It may shrink while the writer is open
 * @param temporaryDirectory a local folder for the rows that do not fit
 * @param background where compaction runs, or null if the table has threads of its own for it
 */
@Internal
public record WriterResources(
        LongSupplier budget, Path temporaryDirectory, @Nullable BackgroundPool background) {
    private static final long MIN_BUDGET = 1L << 20;
    private static final long MAX_BUDGET = 512L << 20;

    public WriterResources(LongSupplier budget, Path temporaryDirectory) {
        this(budget, temporaryDirectory, null);
    }

    public WriterResources(long memoryBudget, Path temporaryDirectory) {
        this(() -> memoryBudget, temporaryDirectory);
    }

    /** Returns resources for a writer that is alone in its process. */
    public static WriterResources standalone() {
        return new WriterResources(defaultBudget(1), Path.of(System.getProperty("java.io.tmpdir")));
    }

    /** Returns {@code sink.buffer-size} or one slot's share of the heap, and the task's folder. */
    public static WriterResources of(TableOptions options, @Nullable RuntimeContext task) {
        return of(options, task, () -> 1);
    }

    /**
     * Like {@link #of(TableOptions, RuntimeContext)}, but divides the slot's share among writers.
     */
    public static WriterResources of(
            TableOptions options, @Nullable RuntimeContext task, IntSupplier writersInSlot) {
        // RuntimeContext does not expose the TaskManager, but its implementation does.
        int slots;
        Path folder;
        if (task instanceof StreamingRuntimeContext runtime) {
            TaskManagerRuntimeInfo host = runtime.getTaskManagerRuntimeInfo();
            String[] folders = host.getTmpDirectories();
            slots = host.getConfiguration().get(TaskManagerOptions.NUM_TASK_SLOTS);
            folder =
                    Path.of(
                            folders[
                                    runtime.getTaskInfo().getIndexOfThisSubtask()
                                            % folders.length]);
        } else {
            slots = 1;
            folder = standalone().temporaryDirectory;
        }
        Optional<MemorySize> given = options.find(DeltaOptions.SINK_BUFFER_SIZE);
        return given.isPresent()
                ? new WriterResources(given.get().getBytes(), folder)
                : new WriterResources(
                        () -> defaultBudget(slots * Math.max(1, writersInSlot.getAsInt())), folder);
    }

    /** Returns one writer's share of a quarter of the heap. */
    public static long defaultBudget(int writers) {
        long share = Runtime.getRuntime().maxMemory() / 4 / Math.max(1, writers);
        return Math.max(MIN_BUDGET, Math.min(MAX_BUDGET, share));
    }

    /** Returns the resources for one of several equal users. */
    public WriterResources divide(int parts) {
        return withBudget(() -> memoryBudget() / parts);
    }

    public WriterResources withBudget(LongSupplier bytes) {
        return new WriterResources(bytes, temporaryDirectory, background);
    }

    public WriterResources withBackground(BackgroundPool pool) {
        return new WriterResources(budget, temporaryDirectory, pool);
    }

    /** Returns the current budget in bytes. */
    public long memoryBudget() {
        return budget.getAsLong();
    }
}
