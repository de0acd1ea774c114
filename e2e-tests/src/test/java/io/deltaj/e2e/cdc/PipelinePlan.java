package io.deltaj.e2e.cdc;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.connector.sink2.TwoPhaseCommittingSink;
import org.apache.flink.cdc.common.configuration.Configuration;
import org.apache.flink.cdc.common.event.Event;
import org.apache.flink.cdc.common.event.SchemaChangeEventType;
import org.apache.flink.cdc.common.factories.DataSinkFactory;
import org.apache.flink.cdc.common.factories.Factory;
import org.apache.flink.cdc.common.factories.FactoryHelper;
import org.apache.flink.cdc.common.pipeline.RouteMode;
import org.apache.flink.cdc.common.pipeline.SchemaChangeBehavior;
import org.apache.flink.cdc.common.route.RouteRule;
import org.apache.flink.cdc.common.sink.DataSink;
import org.apache.flink.cdc.common.sink.FlinkSinkProvider;
import org.apache.flink.cdc.common.sink.MetadataApplier;
import org.apache.flink.cdc.runtime.operators.schema.regular.BatchSchemaOperator;
import org.apache.flink.cdc.runtime.operators.schema.regular.SchemaOperatorFactory;
import org.apache.flink.cdc.runtime.operators.sink.DataSinkWriterOperatorFactory;
import org.apache.flink.cdc.runtime.partitioning.BatchRegularPrePartitionOperator;
import org.apache.flink.cdc.runtime.partitioning.DistributedPrePartitionOperator;
import org.apache.flink.cdc.runtime.partitioning.EventPartitioner;
import org.apache.flink.cdc.runtime.partitioning.PartitioningEvent;
import org.apache.flink.cdc.runtime.partitioning.PartitioningEventKeySelector;
import org.apache.flink.cdc.runtime.partitioning.PostPartitionProcessor;
import org.apache.flink.cdc.runtime.partitioning.RegularPrePartitionOperator;
import org.apache.flink.cdc.runtime.typeutils.EventTypeInfo;
import org.apache.flink.cdc.runtime.typeutils.PartitioningEventTypeInfo;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessageTypeInfo;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraphHasherV2;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.operators.sink.CommitterOperatorFactory;

import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * Puts the sink behind Flink CDC's real operators, as its composer does. The composer itself, and
 * the pipeline sources, are not among the artifacts that the build resolves.
 */
final class PipelinePlan {
    final Map<String, String> sink = new HashMap<>();
    final List<RouteRule> routes = new ArrayList<>();
    final Set<SchemaChangeEventType> accepted = EnumSet.allOf(SchemaChangeEventType.class);
    SchemaChangeBehavior behavior = SchemaChangeBehavior.EVOLVE;
    boolean distributed;
    boolean batch;
    boolean callsPreCommitHook = true;

    /** Lets a test act between the writers' flush and the change's arrival there. */
    UnaryOperator<MetadataApplier> aroundApplier = applier -> applier;

    /** Lets a test act on what the schema operator emits. */
    UnaryOperator<DataStream<Event>> afterSchemaOperator = events -> events;

    PipelinePlan(Object warehouse) {
        sink.put("warehouse", warehouse.toString());
    }

    static DataSinkFactory factory() {
        for (Factory factory : ServiceLoader.load(Factory.class)) {
            if (factory.identifier().equals("deltaj")) {
                return (DataSinkFactory) factory;
            }
        }
        throw new IllegalStateException("No factory is named deltaj");
    }

    void addTo(DataStream<Event> source) {
        StreamExecutionEnvironment env = source.getExecutionEnvironment();
        env.setRuntimeMode(batch ? RuntimeExecutionMode.BATCH : RuntimeExecutionMode.STREAMING);
        Configuration pipeline =
                Configuration.fromMap(
                        Map.of("schema.change.behavior", behavior.name().toLowerCase(Locale.ROOT)));
        DataSink target =
                factory()
                        .createDataSink(
                                new FactoryHelper.DefaultContext(
                                        Configuration.fromMap(sink),
                                        pipeline,
                                        Thread.currentThread().getContextClassLoader(),
                                        env.getConfiguration()));
        OperatorID registry =
                new OperatorID(StreamGraphHasherV2.generateUserSpecifiedHash("schema"));
        int width = env.getParallelism();
        var hashes = target.getDataChangeEventHashFunctionProvider(width);
        MetadataApplier applier =
                aroundApplier.apply(
                        target.getMetadataApplier().setAcceptedSchemaEvolutionTypes(accepted));
        Duration timeout = Duration.ofMinutes(2);
        DataStream<Event> events;
        if (distributed) {
            events =
                    afterSchemaOperator.apply(
                            source.transform(
                                            "Partitioning",
                                            new PartitioningEventTypeInfo(),
                                            new DistributedPrePartitionOperator(width, hashes))
                                    .partitionCustom(
                                            new EventPartitioner(),
                                            new PartitioningEventKeySelector())
                                    .transform(
                                            "SchemaMapper",
                                            new EventTypeInfo(),
                                            new org.apache.flink.cdc.runtime.operators.schema
                                                    .distributed.SchemaOperatorFactory(
                                                    applier,
                                                    routes,
                                                    RouteMode.ALL_MATCH,
                                                    timeout,
                                                    behavior,
                                                    "UTC"))
                                    .uid("schema"));
        } else {
            SingleOutputStreamOperator<Event> evolved =
                    batch
                            ? source.transform(
                                    "SchemaBatchOperator",
                                    new EventTypeInfo(),
                                    new BatchSchemaOperator(
                                            routes, RouteMode.ALL_MATCH, applier, "UTC"))
                            : source.transform(
                                    "SchemaOperator",
                                    new EventTypeInfo(),
                                    new SchemaOperatorFactory(
                                            applier,
                                            routes,
                                            RouteMode.ALL_MATCH,
                                            timeout,
                                            behavior,
                                            "UTC"));
            OneInputStreamOperator<Event, PartitioningEvent> partitioning =
                    batch
                            ? new BatchRegularPrePartitionOperator(width, hashes)
                            : new RegularPrePartitionOperator(registry, width, hashes);
            events =
                    afterSchemaOperator
                            .apply(evolved.uid("schema").setParallelism(width))
                            .transform(
                                    "PrePartition", new PartitioningEventTypeInfo(), partitioning)
                            .setParallelism(width)
                            .partitionCustom(
                                    new EventPartitioner(), new PartitioningEventKeySelector())
                            .map(new PostPartitionProcessor(), new EventTypeInfo())
                            .setParallelism(width);
        }
        write(
                events,
                (TwoPhaseCommittingSink<Event, ?>)
                        ((FlinkSinkProvider) target.getEventSinkProvider()).getSink(),
                registry);
    }

    @SuppressWarnings("unchecked")
    private <C> void write(
            DataStream<Event> events,
            TwoPhaseCommittingSink<Event, C> target,
            OperatorID registry) {
        var type = CommittableMessageTypeInfo.of(target::getCommittableSerializer);
        DataStream<CommittableMessage<C>> written =
                ((SupportsPreWriteTopology<Event>) target)
                        .addPreWriteTopology(events)
                        .transform(
                                "Sink Writer",
                                type,
                                new DataSinkWriterOperatorFactory<>(target, batch, registry));
        (callsPreCommitHook
                        ? ((SupportsPreCommitTopology<C, C>) target).addPreCommitTopology(written)
                        : written)
                .transform(
                        "Sink Committer",
                        type,
                        new CommitterOperatorFactory<>(target, batch, true));
    }
}
