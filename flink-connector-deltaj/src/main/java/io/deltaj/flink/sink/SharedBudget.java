package io.deltaj.flink.sink;

import io.deltaj.flink.data.write.WriterResources;
import io.deltaj.flink.options.TableOptions;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.connector.sink2.InitContext;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.streaming.runtime.operators.sink.InitContextBase;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;

/**
 * Divides a slot's write memory among the sinks of a job. A slot runs at most one writer of each
 * sink, so the number of the job's sinks with an open writer in this process bounds the number of
 * writers that share a slot.
 */
@Internal
public final class SharedBudget {
    /** Flink gives the sinks of a TaskManager no other way to find each other. */
    public static final SharedBudget OF_THIS_PROCESS = new SharedBudget();

    private final List<Writer> open = new ArrayList<>();

    /** An open writer. The operator id tells which of the job's sinks it belongs to. */
    public record Writer(JobID job, String operatorId) {
        public static Writer of(InitContext context) {
            StreamingRuntimeContext runtime = runtimeOf(context);
            return new Writer(
                    context.getJobInfo().getJobId(),
                    runtime == null ? "" : runtime.getOperatorUniqueID());
        }
    }

    /**
     * Returns a task's temporary folder and memory budget. The budget is {@code sink.buffer-size}
     * if that is set. Otherwise it is one sink's share of the slot, which shrinks as more sinks
     * open.
     */
    public WriterResources resourcesFor(InitContext context, TableOptions options) {
        JobID job = context.getJobInfo().getJobId();
        return WriterResources.of(options, runtimeOf(context), () -> sinksOf(job));
    }

    public synchronized void add(Writer writer) {
        open.add(writer);
    }

    public synchronized void remove(Writer writer) {
        open.remove(writer);
    }

    synchronized int sinksOf(JobID job) {
        return (int) open.stream().filter(writer -> writer.job().equals(job)).distinct().count();
    }

    /**
     * The sink API exposes neither the TaskManager nor the operator, but its implementation does.
     */
    private static @Nullable StreamingRuntimeContext runtimeOf(InitContext context) {
        return context instanceof InitContextBase base
                        && base.getRuntimeContext() instanceof StreamingRuntimeContext runtime
                ? runtime
                : null;
    }
}
