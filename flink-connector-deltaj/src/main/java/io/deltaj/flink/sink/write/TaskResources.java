package io.deltaj.flink.sink.write;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.InitContext;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.taskmanager.TaskManagerRuntimeInfo;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.streaming.runtime.operators.sink.InitContextBase;

import java.nio.file.Path;

/** Finds a task's share of its TaskManager. */
@Internal
public final class TaskResources {
    private TaskResources() {}

    /** Returns {@code sink.buffer-size} or one slot's share of the heap, and a temporary folder. */
    public static WriterResources of(InitContext context, TableOptions options) {
        WriterResources fitted = WriterResources.standalone();
        // The sink API shows nothing of the TaskManager; the class behind it does.
        if (context instanceof InitContextBase base
                && base.getRuntimeContext() instanceof StreamingRuntimeContext runtime) {
            TaskManagerRuntimeInfo host = runtime.getTaskManagerRuntimeInfo();
            String[] folders = host.getTmpDirectories();
            int slots = host.getConfiguration().get(TaskManagerOptions.NUM_TASK_SLOTS);
            int subtask = context.getTaskInfo().getIndexOfThisSubtask();
            fitted =
                    new WriterResources(
                            WriterResources.defaultBudget(slots),
                            Path.of(folders[subtask % folders.length]));
        }
        return new WriterResources(
                options.find(DeltaOptions.SINK_BUFFER_SIZE)
                        .map(MemorySize::getBytes)
                        .orElse(fitted.memoryBudget()),
                fitted.temporaryDirectory());
    }
}
