package io.deltaj.flink.table.lookup;

import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.table.schema.DeclaredTable;
import io.deltaj.log.expr.Expression;

import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.LookupFunction;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * Answers lookups from a cache. The task's own thread refreshes it, at the first lookup after the
 * poll interval, so no answer mixes versions, and an idle join makes no storage call.
 */
@Internal
public final class DeltaLookupFunction extends LookupFunction {
    private static final long serialVersionUID = 1L;

    private final LookupPlan plan;
    private final long pollNanos;
    private transient @Nullable TableCache cache;
    private transient long refreshedAt;

    // Read by the metric reporter's thread.
    private transient volatile long version;
    private transient volatile long rows;
    private transient volatile long bytes;

    DeltaLookupFunction(LookupPlan plan) {
        this.plan = plan;
        this.pollNanos =
                plan.version() == null
                        ? TimeUnit.NANOSECONDS.convert(
                                plan.options().get(DeltaOptions.SCAN_POLL_INTERVAL))
                        : Long.MAX_VALUE;
    }

    /**
     * Checks the table and its options, and returns the function.
     *
     * @param keys the key's fields among {@code columns}, as Flink's lookup context gives them
     * @param skipping a condition that the join also applies to the rows, if there is one
     */
    public static DeltaLookupFunction of(
            DeclaredTable table,
            List<ReadColumn> columns,
            int[][] keys,
            @Nullable Expression skipping) {
        return new DeltaLookupFunction(LookupPlan.of(table, columns, keys, skipping));
    }

    @Override
    public void open(FunctionContext context) throws IOException {
        cache = new TableCache(plan);
        refresh(cache);
        MetricGroup metrics = context.getMetricGroup();
        metrics.gauge("cachedVersion", () -> version);
        metrics.gauge("cachedRows", () -> rows);
        metrics.gauge("cachedBytes", () -> bytes);
    }

    @Override
    public Collection<RowData> lookup(RowData key) throws IOException {
        TableCache table = Objects.requireNonNull(cache, "The lookup function is not open.");
        if (System.nanoTime() - refreshedAt >= pollNanos) {
            refresh(table);
        }
        return table.find((GenericRowData) key);
    }

    /** The interval starts afterwards, so that slow refreshes still leave time for lookups. */
    private void refresh(TableCache table) throws IOException {
        table.refresh();
        version = table.version();
        rows = table.rows();
        bytes = table.bytes();
        refreshedAt = System.nanoTime();
    }

    @Override
    public void close() {
        cache = null;
    }
}
