package io.deltaj.flink.sink.write;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.InitContext;
import org.apache.flink.streaming.runtime.operators.sink.InitContextBase;

/** Finds a task's share of its TaskManager. */
@Internal
public final class TaskResources {
    private TaskResources() {}

    /** Returns {@code sink.buffer-size} or one slot's share of the heap, and a temporary folder. */
    public static WriterResources of(InitContext context, TableOptions options) {
        // The sink API shows nothing of the TaskManager; the class behind it does.
        return WriterResources.of(
                options, context instanceof InitContextBase base ? base.getRuntimeContext() : null);
    }
}
