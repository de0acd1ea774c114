package io.deltaj.flink.sink.mode;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.DeltaOptions.OnStaleState;
import io.deltaj.flink.options.DeltaOptions.SchemaEvolution;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.options.TableRef;
import io.deltaj.log.action.Metadata;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The validated settings of one sink. They are serialized with the job graph.
 *
 * @param omitted the fields of the row type whose values are ignored, because the INSERT left their
 *     columns out
 * @param partitionColumns the declared partition columns. If empty, an existing table may have any
 *     partitioning
 * @param definition the table to create, or to replace the current one with. It is null if the
 *     table existed when the sink was built and is not replaced
 * @param timeZone the SQL session's time zone, or the one given to the builder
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

    /** When the sink creates the table from its definition. */
    public enum Creation {
        /** Before the first row, if there is no table. */
        IF_MISSING,
        /** In the commit, which fails if there is a table. */
        WITH_DATA,
        /** In the commit, which replaces the table if there is one. */
        REPLACE
    }

    public TableRef table() {
        return options.table();
    }

    /**
     * Returns the time zone of timestamp partition values without an offset. A source reads them in
     * the same zone.
     */
    public ZoneId readZone() {
        return timeZone == null ? ZoneOffset.UTC : timeZone;
    }

    /**
     * Returns the time zone in which a Spark session beside this job would evaluate constraints and
     * generated columns.
     */
    public ZoneId writeZone() {
        return timeZone == null ? ZoneId.systemDefault() : timeZone;
    }

    /** Returns the fields of the row type whose values reach no column. */
    public List<String> ignoredFields() {
        return Stream.concat(omitted.stream(), mode.unstoredFields().stream()).toList();
    }

    public SchemaEvolution evolution() {
        return options.get(DeltaOptions.SINK_SCHEMA_EVOLUTION);
    }

    /** Whether the commit sets the table's schema regardless of the current one. */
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
