package io.deltaj.flink.sync;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sync.event.SyncEvent;
import io.deltaj.flink.sync.spec.SyncOptions;
import io.deltaj.flink.sync.spec.SyncSpec;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.configuration.ConfigOption;
import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** Configures a {@link DeltaSyncSink}. */
@PublicEvolving
public final class DeltaSyncSinkBuilder<T> {
    private final FlatMapFunction<T, SyncEvent> toEvents;
    private final Map<String, String> options = new LinkedHashMap<>();
    private @Nullable ZoneId timeZone;

    DeltaSyncSinkBuilder(FlatMapFunction<T, SyncEvent> toEvents) {
        this.toEvents = toEvents;
    }

    /**
     * Sets one of the {@link SyncOptions}, a storage setting, or a {@code sink.*}, {@code
     * parquet.*} or {@code delta.*} option of every table.
     */
    public DeltaSyncSinkBuilder<T> option(String key, String value) {
        options.put(
                key, Objects.requireNonNull(value, () -> "The value of '" + key + "' is null."));
        return this;
    }

    public <V> DeltaSyncSinkBuilder<T> option(ConfigOption<V> option, V value) {
        Objects.requireNonNull(value, () -> "The value of '" + option.key() + "' is null.");
        return option(option.key(), TableOptions.format(value));
    }

    public DeltaSyncSinkBuilder<T> options(Map<String, String> values) {
        values.forEach(this::option);
        return this;
    }

    /** See {@link io.deltaj.flink.sink.DeltaSinkBuilder#timeZone}. */
    public DeltaSyncSinkBuilder<T> timeZone(ZoneId zone) {
        timeZone = Objects.requireNonNull(zone, "The time zone is null.");
        return this;
    }

    /** Validates the options. This makes no request. */
    public DeltaSyncSink<T> build() {
        return DeltaSyncSink.of(SyncSpec.parse(options, timeZone), toEvents);
    }
}
