package io.deltaj.flink.sink.mode;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.OnStaleState;
import io.deltaj.flink.options.DeltaOptions.SchemaEvolution;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;

/**
 * All that was asked of one sink. It travels with the job graph.
 *
 * @param omitted the fields of the row type that are only padding
 * @param partitionColumns as declared; empty accepts any partitioning of an existing table
 * @param definition the table to create or to replace with; null if the table existed when the sink
 *     was built and is not to be replaced
 * @param timeZone that of the SQL session, or the one given to the builder
 */
@Internal
public record SinkSpec(
        TableOptions options,
        RowType rowType,
        List<String> omitted,
        List<String> partitionColumns,
        Map<String, String> staticPartition,
        Creation creation,
        @Nullable Metadata definition,
        WriteMode mode,
        @Nullable ZoneId timeZone)
        implements Serializable {

    /** When the definition becomes the table. */
    public enum Creation {
        /** Before the first row, if there is no table. */
        IF_MISSING,
        /** In the commit, which fails if there is a table. */
        WITH_DATA,
        /** In the commit, in place of any table. */
        REPLACE
    }

    /** Returns the table's name in messages. */
    public String table() {
        return options.location().toString();
    }

    public DeltaLog openLog() {
        return DeltaLog.open(options.location(), options.storage());
    }

    /** Returns the zone in which the table's partition values are read, as a source would. */
    public ZoneId readZone() {
        return timeZone == null ? ZoneOffset.UTC : timeZone;
    }

    /**
     * Returns the zone that a Spark session beside this job would evaluate the table's rules in.
     */
    public ZoneId writeZone() {
        return timeZone == null ? ZoneId.systemDefault() : timeZone;
    }

    public SchemaEvolution evolution() {
        return options.get(DeltaOptions.SINK_SCHEMA_EVOLUTION);
    }

    /** Whether the commit sets the table's schema without regard to the present one. */
    public boolean redefinesTable() {
        return creation != Creation.IF_MISSING || evolution() == SchemaEvolution.OVERWRITE;
    }

    /** Whether the commit creates the table, given the version that the job was built on. */
    public boolean createsWithCommit(long baseVersion) {
        return creation == Creation.WITH_DATA || (creation == Creation.REPLACE && baseVersion < 0);
    }

    public boolean continuesOnStaleState() {
        return options.get(DeltaOptions.SINK_ON_STALE_STATE) == OnStaleState.CONTINUE;
    }
}
