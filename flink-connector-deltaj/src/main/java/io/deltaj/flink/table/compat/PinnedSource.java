package io.deltaj.flink.table.compat;

import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.source.DeltaSourceBuilder;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.flink.table.source.DeltaTableSource;

import org.apache.flink.table.connector.source.DynamicTableSource;

/**
 * Reads the latest snapshot in a streaming job, and then ends, as {@code 'mode' = 'batch'} asks. It
 * does so by setting {@code scan.version}, which must not count as time travel.
 */
final class PinnedSource extends DeltaTableSource {
    private final TableOptions unpinned;

    PinnedSource(SqlTable latest, long version) {
        super(latest.withOptions(latest.options().with(DeltaOptions.SCAN_VERSION, version)));
        this.unpinned = latest.options();
    }

    private PinnedSource(PinnedSource original) {
        super(original);
        this.unpinned = original.unpinned;
    }

    /** An INSERT OVERWRITE of the same table must conflict with commits after this version. */
    @Override
    protected DeltaSourceBuilder builder() {
        return super.builder().pinnedByPlanner(true);
    }

    /** A lookup join follows the table in either mode. */
    @Override
    public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
        return lookup(unpinned, context);
    }

    @Override
    public DynamicTableSource copy() {
        return new PinnedSource(this);
    }
}
