package io.deltaj.flink.sink.writer;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.connector.sink2.InitContext;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.streaming.runtime.operators.sink.InitContextBase;
import org.jspecify.annotations.Nullable;

/** Finds a task's share of its TaskManager. */
@Internal
public final class TaskResources {
    private TaskResources() {}

    /**
     * Returns a temporary folder, and {@code sink.buffer-size} or else a slot's share of the heap
     * divided among the job's sinks. That part shrinks as more of them open.
     */
    public static WriterResources of(InitContext context, TableOptions options) {
        JobID job = context.getJobInfo().getJobId();
        return WriterResources.of(options, runtimeOf(context), () -> OpenWriters.sinksOf(job));
    }

    static OpenWriters.Writer writerOf(InitContext context) {
        StreamingRuntimeContext runtime = runtimeOf(context);
        return new OpenWriters.Writer(
                context.getJobInfo().getJobId(),
                runtime == null ? "" : runtime.getOperatorUniqueID());
    }

    /** The sink API shows neither TaskManager nor operator; the class behind it does. */
    private static @Nullable StreamingRuntimeContext runtimeOf(InitContext context) {
        return context instanceof InitContextBase base
                        && base.getRuntimeContext() instanceof StreamingRuntimeContext runtime
                ? runtime
                : null;
    }
}
