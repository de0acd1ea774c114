package io.deltaj.flink.sync;

import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncSpec;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.connector.sink2.Sink;

import java.util.Map;
import java.util.Objects;

/**
 * Mirrors any number of tables into a catalog, each exactly once. It creates a table at its first
 * event, and applies changes of its columns in order with its rows.
 *
 * <pre>{@code
 * changes.sinkTo(DeltaSyncSink.builder(Map.of("warehouse", "/lake"), toEvents).build()).uid("mirror");
 * }</pre>
 *
 * @param <T> the type of the job's records
 */
@PublicEvolving
public abstract sealed class DeltaSyncSink<T> implements Sink<T> permits SyncTopology {
    private static final long serialVersionUID = 1L;

    DeltaSyncSink() {}

    /**
     * Starts a sink.
     *
     * @param catalogOptions as in CREATE CATALOG
     * @param toEvents gives each record its table, schema, key and row. It runs with the
     *     parallelism of its input
     */
    public static <T> DeltaSyncSinkBuilder<T> builder(
            Map<String, String> catalogOptions, FlatMapFunction<T, SyncEvent> toEvents) {
        return new DeltaSyncSinkBuilder<>(Objects.requireNonNull(toEvents, "The function is null."))
                .options(catalogOptions);
    }

    @Internal
    public static <T> DeltaSyncSink<T> of(SyncSpec spec, FlatMapFunction<T, SyncEvent> toEvents) {
        return new SyncTopology<>(spec, toEvents);
    }
}
