package io.deltaj.flink.sink;

import io.deltaj.flink.data.TableLineage;
import io.deltaj.flink.data.read.PinsLatestVersion;
import io.deltaj.flink.data.read.SinkAwareChangelog;
import io.deltaj.flink.sink.committable.Committable;
import io.deltaj.flink.sink.committable.Flush;
import io.deltaj.flink.sink.committable.SinkSerializers;
import io.deltaj.flink.sink.mode.SinkSpec;

import org.apache.flink.api.common.SupportsConcurrentExecutionAttempts;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessageTypeInfo;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.IOException;

/**
 * Builds the three stages through Flink's sink interfaces. Speculative attempts of a writer are
 * harmless: their files have unique names, and only the winner's reach the aggregator.
 */
final class DeltaSinkTopology extends DeltaSink
        implements SupportsPreWriteTopology<RowData>,
                SupportsPreCommitTopology<Flush, Committable>,
                SupportsCommitter<Committable>,
                SupportsConcurrentExecutionAttempts {
    private static final long serialVersionUID = 1L;

    private final SinkSpec spec;
    private final Input origin;

    /**
     * The type by which writers read their rows. It is set while Flink builds the job graph, before
     * the sink is serialized.
     */
    private @Nullable RowType streamType;

    /** Set while Flink builds the job graph, like {@link #streamType}. */
    private boolean checkpointed;

    /** What feeds the sink. */
    enum Input {
        /** A job's rows, whose stream's type is checked. */
        ROWS,
        /** The rows that a {@link TypedSink} makes of a job's records. */
        RECORDS,
        /** The SQL planner's rows. */
        SQL
    }

    DeltaSinkTopology(SinkSpec spec, Input origin) {
        this.spec = spec;
        this.origin = origin;
    }

    @Override
    public DataStream<RowData> addPreWriteTopology(DataStream<RowData> input) {
        PlannerSteps.adapt(spec, input);
        SinkAwareChangelog.checkInputOf(spec.table().toString(), input.getTransformation());
        RowType type =
                origin == Input.ROWS
                        ? StreamType.resolve(spec.options(), spec.rowType(), input.getType())
                        : spec.rowType();
        if (streamType != null && !streamType.equals(type)) {
            throw spec.options()
                    .invalid(
                            "one sink object was given streams of two types, %s and %s",
                            streamType.asSummaryString(), type.asSummaryString())
                    .remedy("Build a sink for each stream");
        }
        streamType = type;
        return spec.mode().distribute(input, type);
    }

    @Override
    public SinkWriter<RowData> createWriter(WriterInitContext context) throws IOException {
        RowType rowType = streamType == null ? spec.rowType() : streamType;
        return new DeltaSinkWriter(
                spec, rowType, checkpointed, context, SharedBudget.OF_THIS_PROCESS);
    }

    /** Flink calls this for EXPLAIN too, so it must not write to the table. */
    @Override
    public DataStream<CommittableMessage<Committable>> addPreCommitTopology(
            DataStream<CommittableMessage<Flush>> flushes) {
        checkpointed = JobSettings.check(spec, flushes);

        boolean oneCommit = !checkpointed || spec.mode().commitsOnceAtEnd();
        long readVersion = oneCommit ? readVersion(flushes) : -1;

        AggregatorOperator aggregator =
                new AggregatorOperator(
                        spec,
                        checkpointed,
                        readVersion,
                        WatermarkOrigin.scaleOf(flushes.getTransformation(), origin == Input.SQL));
        return AggregatorStage.add(
                        flushes,
                        spec.options(),
                        CommittableMessageTypeInfo.of(() -> SinkSerializers.COMMITTABLE),
                        aggregator)
                .global();
    }

    /**
     * Returns the table's latest version, or the earlier version that a source of this job reads.
     */
    private long readVersion(DataStream<?> input) {
        long version = spec.table().open().update().getVersion();
        for (Transformation<?> step : input.getTransformation().getTransitivePredecessors()) {
            if (step instanceof SourceTransformation<?, ?, ?> source
                    && source.getSource() instanceof PinsLatestVersion read) {
                version =
                        Math.min(
                                version,
                                read.versionTakenForLatest(spec.table().location())
                                        .orElse(version));
            }
        }
        return version;
    }

    @Override
    public Committer<Committable> createCommitter(CommitterInitContext context) throws IOException {
        return new DeltaCommitter(spec, context, SharedBudget.OF_THIS_PROCESS);
    }

    @Override
    public SimpleVersionedSerializer<Flush> getWriteResultSerializer() {
        return SinkSerializers.FLUSH;
    }

    @Override
    public SimpleVersionedSerializer<Committable> getCommittableSerializer() {
        return SinkSerializers.COMMITTABLE;
    }

    @Override
    public LineageVertex getLineageVertex() {
        return new TableLineage(spec.table().location());
    }
}
