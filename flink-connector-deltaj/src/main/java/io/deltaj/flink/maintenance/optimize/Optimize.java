package io.deltaj.flink.maintenance.optimize;

import io.deltaj.flink.data.rewrite.RewriteCommitter;
import io.deltaj.flink.data.rewrite.RewrittenBin;
import io.deltaj.flink.options.DeltaOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.DeltaLog;
import io.deltaj.log.Snapshot;
import io.deltaj.log.expr.SqlText;
import io.deltaj.log.feature.Features;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.List;

/**
 * Merges a table's small files, drops deleted rows from storage, and can sort rows so that filters
 * skip more files. It changes no row, runs beside other writers, and does nothing a second time.
 *
 * <pre>{@code
 * DeltaMaintenance.forTable("/data/flights").optimize().zOrderBy("origin, distance").run(env);
 * }</pre>
 */
@PublicEvolving
public final class Optimize {
    private static final Logger LOG = LoggerFactory.getLogger(Optimize.class);

    private TableOptions options;
    private @Nullable String partitionFilter;
    private List<List<String>> zOrderBy = List.of();
    private boolean dryRun;

    @Internal
    public Optimize(TableOptions options) {
        this.options = options;
    }

    /** Limits the work to some partitions, by a condition such as {@code day >= '2025-01-01'}. */
    public Optimize partitionFilter(@Nullable String sparkSql) {
        this.partitionFilter = sparkSql == null || sparkSql.isBlank() ? null : sparkSql;
        return this;
    }

    /**
     * Sorts by columns such as {@code origin, route.distance}, with backticks around unusual names.
     * A clustered table is sorted by its clustering columns, and takes no others.
     */
    public Optimize zOrderBy(@Nullable String columns) {
        try {
            this.zOrderBy =
                    columns == null || columns.isBlank() ? List.of() : SqlText.parseNames(columns);
        } catch (IllegalArgumentException e) {
            throw options.invalid(
                    "'%s' is no list of columns. %s".formatted(columns, e.getMessage()));
        }
        return this;
    }

    /** Sets the size of the new files, by default 128 MB. */
    public Optimize targetSize(MemorySize size) {
        this.options = options.with(DeltaOptions.SINK_TARGET_FILE_SIZE, size);
        return this;
    }

    /** Only plans: the result says what would be replaced, and estimates what would be added. */
    public Optimize dryRun(boolean onlyPlan) {
        this.dryRun = onlyPlan;
        return this;
    }

    /**
     * Runs a batch job if there is work, waits for it, and commits. The environment must hold no
     * other operators. If the job fails, the table is as it was.
     */
    public OptimizeResult run(StreamExecutionEnvironment environment) throws Exception {
        DeltaLog log = DeltaLog.open(options.location().toString(), options.storageOptions());
        Snapshot base = log.update().requireTable();
        Features.checkCommittable(log.getPath(), base.getProtocol(), base.getMetadata());
        OptimizePlan plan = OptimizePlan.of(options, base, partitionFilter, zOrderBy);
        if (dryRun || plan.bins().isEmpty()) {
            return OptimizeResult.planned(plan, dryRun);
        }
        LOG.info("Optimizing table {}: {}", log.root(), OptimizeResult.planned(plan, false));
        List<RewrittenBin> rewritten = RewriteJob.run(environment, options, plan);
        try {
            OptimizeResult result =
                    OptimizeResult.committed(
                            plan, RewriteCommitter.commit(log, base, rewritten, plan.operation()));
            LOG.info("Optimized table {}: {}", log.root(), result);
            return result;
        } finally {
            log.awaitMaintenance();
        }
    }
}
