package io.deltaj.flink.table.lookup;

import io.deltaj.common.Threads;
import io.deltaj.flink.data.read.ReadColumn;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.table.schema.SqlTable;
import io.deltaj.log.expr.Expression;

import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.LookupFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Answers lookups from a cache that is loaded when the task starts. A background thread refreshes
 * it, so that slow storage delays neither rows nor checkpoints.
 */
@Internal
public final class DeltaLookupFunction extends LookupFunction {
    private static final long serialVersionUID = 1L;
    private static final Logger LOG = LoggerFactory.getLogger(DeltaLookupFunction.class);
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

    private final LookupPlan plan;
    private transient @Nullable LookupCache cache;
    private transient @Nullable ExecutorService refresher;
    private transient volatile boolean closed;

    DeltaLookupFunction(LookupPlan plan) {
        this.plan = plan;
    }

    /**
     * Checks the table and its options, and returns the function.
     *
     * @param keys the key's fields among {@code columns}, as Flink's lookup context gives them
     * @param skipping a condition that the join also applies to the rows, if there is one
     */
    public static DeltaLookupFunction of(
            SqlTable table, List<ReadColumn> columns, int[][] keys, @Nullable Expression skipping) {
        return new DeltaLookupFunction(LookupPlan.of(table, columns, keys, skipping));
    }

    @Override
    public void open(FunctionContext context) throws IOException {
        LookupCache table = new LookupCache(plan);
        table.refresh();
        cache = table;
        closed = false;
        MetricGroup metrics = context.getMetricGroup();
        metrics.gauge("cachedVersion", () -> table.contents().version());
        metrics.gauge("cachedRows", () -> table.contents().rows());
        metrics.gauge("cachedBytes", () -> table.contents().bytes());
        if (plan.version() == null) {
            String name = "deltaj-lookup for " + Thread.currentThread().getName();
            refresher = Executors.newSingleThreadExecutor(Threads.named(name));
            refresher.execute(() -> follow(table));
        }
    }

    private void follow(LookupCache table) {
        long interval = plan.options().get(DeltaOptions.SCAN_POLL_INTERVAL).toMillis();
        try {
            while (!closed) {
                Thread.sleep(interval);
                table.refresh();
            }
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        } catch (Throwable e) {
            // The cache keeps the failure, and the task's next lookup throws it.
            if (!closed) {
                LOG.warn("Table {}: the next lookup will fail.", plan.options().table(), e);
            }
        }
    }

    @Override
    public Collection<RowData> lookup(RowData key) throws IOException {
        return Objects.requireNonNull(cache, "The lookup function is not open.")
                .find((GenericRowData) key);
    }

    @Override
    public void close() {
        closed = true;
        cache = null;
        if (refresher != null) {
            Threads.stop(refresher, CLOSE_TIMEOUT);
        }
    }
}
