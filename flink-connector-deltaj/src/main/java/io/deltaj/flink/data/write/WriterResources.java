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

    /** Returns {@code sink.buffer-size} or one slot's share of the heap, and the task's folder. */
    public static WriterResources of(TableOptions options, @Nullable RuntimeContext task) {
        WriterResources fitted = standalone();
        // Flink's interface shows nothing of the TaskManager; the class behind it does.
        if (task instanceof StreamingRuntimeContext runtime) {
            TaskManagerRuntimeInfo host = runtime.getTaskManagerRuntimeInfo();
            String[] folders = host.getTmpDirectories();
            int slots = host.getConfiguration().get(TaskManagerOptions.NUM_TASK_SLOTS);
            int subtask = runtime.getTaskInfo().getIndexOfThisSubtask();
            fitted =
                    new WriterResources(
                            defaultBudget(slots), Path.of(folders[subtask % folders.length]));
        }
        return new WriterResources(
                options.find(DeltaOptions.SINK_BUFFER_SIZE)
                        .map(MemorySize::getBytes)
                        .orElse(fitted.memoryBudget),
                fitted.temporaryDirectory);
    }

    /** Returns one slot's share of a quarter of the heap. */
    public static long defaultBudget(int slots) {
        long share = Runtime.getRuntime().maxMemory() / 4 / Math.max(1, slots);
        return Math.max(MIN_BUDGET, Math.min(MAX_BUDGET, share));
    }
}
