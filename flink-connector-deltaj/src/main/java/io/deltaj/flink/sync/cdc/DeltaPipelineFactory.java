package io.deltaj.flink.sync.cdc;

import io.deltaj.common.DeltaException;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.sync.spec.SyncSpec;

import org.apache.flink.annotation.Internal;
import org.apache.flink.cdc.common.configuration.ConfigOption;
import org.apache.flink.cdc.common.configuration.Configuration;
import org.apache.flink.cdc.common.event.DataChangeEvent;
import org.apache.flink.cdc.common.factories.DataSinkFactory;
import org.apache.flink.cdc.common.function.HashFunctionProvider;
import org.apache.flink.cdc.common.pipeline.PipelineOptions;
import org.apache.flink.cdc.common.pipeline.SchemaChangeBehavior;
import org.apache.flink.cdc.common.sink.DataSink;
import org.apache.flink.cdc.common.sink.EventSinkProvider;
import org.apache.flink.cdc.common.sink.FlinkSinkProvider;
import org.apache.flink.cdc.common.sink.MetadataApplier;

import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.Set;

/** Makes the sink of a Flink CDC pipeline that says {@code type: deltaj}. */
@Internal
public final class DeltaPipelineFactory implements DataSinkFactory {
    @Override
    public String identifier() {
        return "deltaj";
    }

    /** The options depend on the kind of catalog, so {@link SyncSpec} checks them. */
    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    @Override
    public DataSink createDataSink(Context context) {
        requireOneVersion();
        Configuration pipeline = context.getPipelineConfiguration();
        SyncSpec spec =
                SyncSpec.parse(context.getFactoryConfiguration().toMap(), timeZone(pipeline));
        if (spec.sharedOptions().find(DeltaOptions.SINK_PARALLELISM).isPresent()) {
            throw PipelineError.of(
                            "it takes no '%s', because Flink CDC gives all its operators one parallelism",
                            DeltaOptions.SINK_PARALLELISM.key())
                    .remedy("Set 'parallelism' under 'pipeline' instead");
        }
        return new Parts(spec, pipeline.get(PipelineOptions.PIPELINE_SCHEMA_CHANGE_BEHAVIOR));
    }

    /** A bundle in Flink's lib/ can come first on the class path, and has all other packages. */
    private static void requireOneVersion() {
        String own = DeltaPipelineFactory.class.getPackage().getImplementationVersion();
        String other = DeltaException.class.getPackage().getImplementationVersion();
        if (own != null && other != null && !own.equals(other)) {
            throw PipelineError.of(
                            "it has version %s, and another jar of deltaj on the class path has version %s",
                            own, other)
                    .remedy("Use one version in Flink's lib/ and Flink CDC's lib/");
        }
    }

    private static ZoneId timeZone(Configuration pipeline) {
        String zone = pipeline.get(PipelineOptions.PIPELINE_LOCAL_TIME_ZONE).strip();
        if (zone.equals(PipelineOptions.PIPELINE_LOCAL_TIME_ZONE.defaultValue())) {
            return ZoneId.systemDefault();
        }
        try {
            return ZoneId.of(zone);
        } catch (DateTimeException e) {
            throw PipelineError.of(
                            "the pipeline's 'local-time-zone' = '%s' is not a time zone", zone)
                    .remedy("Give a name such as 'Europe/Paris'");
        }
    }

    /** Not a record, which would print the credentials. */
    private static final class Parts implements DataSink {
        private final SyncSpec spec;
        private final SchemaChangeBehavior behavior;

        Parts(SyncSpec spec, SchemaChangeBehavior behavior) {
            this.spec = spec;
            this.behavior = behavior;
        }

        @Override
        public EventSinkProvider getEventSinkProvider() {
            return FlinkSinkProvider.of(new PipelineSink(spec));
        }

        @Override
        public MetadataApplier getMetadataApplier() {
            return new SchemaChangeFilter(behavior);
        }

        @Override
        public HashFunctionProvider<DataChangeEvent> getDataChangeEventHashFunctionProvider() {
            return new TableOwners(spec.names());
        }
    }
}
