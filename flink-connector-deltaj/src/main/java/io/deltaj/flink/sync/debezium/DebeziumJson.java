package io.deltaj.flink.sync.debezium;

import io.deltaj.flink.sync.event.SyncEvent;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.List;
import java.util.Objects;

/**
 * The function that gives a {@code DeltaSyncSink} the events in Debezium's JSON.
 *
 * <pre>{@code
 * DeltaSyncSink.builder(catalog, DebeziumJson.of(Change::key, Change::value)).build()
 * }</pre>
 *
 * @param <T> the records, each with the key and the value of a Kafka record
 */
@PublicEvolving
public final class DebeziumJson<T> implements FlatMapFunction<T, SyncEvent>, CheckpointedFunction {
    private static final long serialVersionUID = 1L;

    /** Returns the key or the value of a record, as UTF-8. */
    @FunctionalInterface
    public interface Part<T> extends Serializable {
        byte @Nullable [] of(T record);
    }

    private final Part<T> key;
    private final Part<T> value;
    private final String placeholder;
    private transient @Nullable DebeziumParser parser;
    private transient @Nullable ParserState known;
    private transient @Nullable ListState<byte[]> stored;

    private DebeziumJson(Part<T> key, Part<T> value, String placeholder) {
        this.key = Objects.requireNonNull(key, "The function for a record's key is null.");
        this.value = Objects.requireNonNull(value, "The function for a record's value is null.");
        this.placeholder = placeholder;
    }

    /** Returns the function. The key tells which columns are a table's primary key. */
    public static <T> DebeziumJson<T> of(Part<T> key, Part<T> value) {
        return new DebeziumJson<>(key, value, Placeholder.DEFAULT);
    }

    /** Returns a function for a connector that sets {@code unavailable.value.placeholder}. */
    public DebeziumJson<T> withPlaceholder(String setting) {
        Placeholder.bytesOf(setting);
        return new DebeziumJson<>(key, value, setting);
    }

    @Override
    public void flatMap(T record, Collector<SyncEvent> out) {
        if (parser == null) {
            parser = new DebeziumParser(new Placeholder(placeholder), known());
        }
        parser.parse(key.of(record), value.of(record)).forEach(out::collect);
    }

    private ParserState known() {
        if (known == null) {
            known = new ParserState();
        }
        return known;
    }

    /** The state is not a union, because Flink cannot checkpoint one once a subtask has ended. */
    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
        stored =
                context.getOperatorStateStore()
                        .getListState(
                                new ListStateDescriptor<>(
                                        "deltaj-debezium", BytePrimitiveArraySerializer.INSTANCE));
        for (byte[] subtask : stored.get()) {
            known().restore(subtask);
        }
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
        Objects.requireNonNull(stored).update(List.of(known().toBytes()));
    }
}
