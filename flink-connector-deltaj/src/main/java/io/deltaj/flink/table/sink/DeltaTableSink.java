package io.deltaj.flink.table.sink;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.DeltaSink;
import io.deltaj.flink.sink.DeltaSinkBuilder;
import io.deltaj.flink.table.schema.DeclaredTable;
import io.deltaj.flink.table.schema.Definitions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.sink.abilities.SupportsPartitioning;

import java.util.LinkedHashMap;
import java.util.Map;

/** Plans a write to one table. Planning changes nothing in storage. */
@Internal
public final class DeltaTableSink implements DynamicTableSink, SupportsPartitioning {
    private final DeclaredTable declared;
    private Map<String, String> staticPartition = Map.of();

    public DeltaTableSink(DeclaredTable declared) {
        this.declared = declared;
    }

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        return ChangelogMode.insertOnly();
    }

    @Override
    public void applyStaticPartition(Map<String, String> partition) {
        staticPartition = new LinkedHashMap<>(partition);
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        TableOptions options = declared.options();
        DeltaSinkBuilder sink =
                DeltaSink.builder(options.location().toString(), declared.rowType())
                        .options(options.asMap())
                        .partitionBy(declared.table().getPartitionKeys())
                        .primaryKey(declared.primaryKey())
                        .staticPartition(staticPartition);
        if (declared.origin() == DeclaredTable.Origin.REPLACEMENT) {
            Metadata replaced =
                    DeltaLog.open(options.location(), options.storage())
                            .snapshot()
                            .requireTable()
                            .getMetadata();
            sink.tableDefinition(Definitions.toDelta(options, declared.table(), replaced))
                    .replaceTable();
        }
        return SinkV2Provider.of(
                sink.build(), options.find(DeltaOptions.SINK_PARALLELISM).orElse(null));
    }

    @Override
    public DynamicTableSink copy() {
        DeltaTableSink copy = new DeltaTableSink(declared);
        copy.staticPartition = staticPartition;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return "deltaj " + declared.options().location();
    }
}
