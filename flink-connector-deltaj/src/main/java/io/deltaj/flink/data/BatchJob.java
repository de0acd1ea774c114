package io.deltaj.flink.data;

import io.deltaj.common.DeltaException;
import io.deltaj.common.TableError;
import io.deltaj.flink.options.TableRef;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.collect.CollectSinkOperatorFactory;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.ExceptionUtils;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;

/**
 * Runs a maintenance job in batch mode, where Flink reruns a failed subtask and results do not wait
 * for a checkpoint.
 */
@Internal
public final class BatchJob {
    /** A result must fit Flink's RPC frame. */
    private static final MemorySize MAX_RESULT = MemorySize.ofMebiBytes(8);

    private BatchJob() {}

    /** Returns the job's results, and leaves the environment as it was. */
    public static <T> List<T> run(
            StreamExecutionEnvironment environment,
            TableRef table,
            String action,
            Callable<DataStream<T>> topology)
            throws Exception {
        List<T> all = new ArrayList<>();
        try (CloseableIterator<T> results = submit(environment, table, action, topology)) {
            try {
                results.forEachRemaining(all::add);
            } catch (RuntimeException e) {
                throw explain(e, table, action);
            }
        }
        return all;
    }

    /** Reports the real cause, since Flink's message says only that fetching a result failed. */
    private static DeltaException explain(RuntimeException failure, TableRef table, String action) {
        if (ExceptionUtils.findThrowable(failure, InterruptedException.class).isPresent()) {
            Thread.currentThread().interrupt();
        }
        Throwable root =
                ExceptionUtils.findThrowable(failure, cause -> cause.getCause() == null)
                        .orElse(failure);
        return ExceptionUtils.findThrowable(failure, DeltaException.class)
                .map(known -> new DeltaException(String.valueOf(known.getMessage()), failure))
                .orElseGet(
                        () ->
                                TableError.cannot(
                                                action.toLowerCase(Locale.ROOT), table, "%s", root)
                                        .causedBy(failure)
                                        .remedy("No retained version is harmed; run it again"));
    }

    private static <T> CloseableIterator<T> submit(
            StreamExecutionEnvironment environment,
            TableRef table,
            String action,
            Callable<DataStream<T>> topology)
            throws Exception {
        if (!environment.getTransformations().isEmpty()) {
            throw TableError.in(table, "%s runs a job of its own", action)
                    .as(IllegalArgumentException::new)
                    .remedy("Give it an environment without operators");
        }
        ReadableConfig given = environment.getConfiguration();
        Configuration previous =
                settings(
                        given.get(ExecutionOptions.RUNTIME_MODE),
                        given.get(CollectSinkOperatorFactory.MAX_BATCH_SIZE));
        environment.configure(settings(RuntimeExecutionMode.BATCH, MAX_RESULT));
        try {
            // The client fails if the collecting task restarts, so global() unchains it.
            return topology.call().global().executeAndCollect(action + ' ' + table.location());
        } finally {
            environment.configure(previous);
        }
    }

    private static Configuration settings(RuntimeExecutionMode mode, MemorySize maxResult) {
        return new Configuration()
                .set(ExecutionOptions.RUNTIME_MODE, mode)
                .set(CollectSinkOperatorFactory.MAX_BATCH_SIZE, maxResult);
    }
}
