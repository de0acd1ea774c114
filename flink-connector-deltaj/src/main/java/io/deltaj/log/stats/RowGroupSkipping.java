package io.deltaj.log.stats;

import io.deltaj.common.Internal;
import io.deltaj.log.action.Metadata;
import io.deltaj.log.expr.Evaluator;
import io.deltaj.log.expr.Expression;
import io.deltaj.parquet.read.RowGroupStats;

import java.time.ZoneOffset;
import java.util.function.Predicate;

/**
 * Keeps the row groups in which a condition may match. Columns are looked up by physical path, and
 * a column that the reader was not asked for has no statistics to skip by.
 */
@Internal
public final class RowGroupSkipping implements Predicate<RowGroupStats> {
    private final SkippingPlan plan;

    private RowGroupSkipping(SkippingPlan plan) {
        this.plan = plan;
    }

    /**
     * Prepares a filter for the files of a table.
     *
     * @throws IllegalArgumentException if the filter is not a condition on the table's columns
     */
    public static RowGroupSkipping of(Metadata metadata, Expression filter) {
        Evaluator.bindCondition(filter, metadata.schema(), ZoneOffset.UTC);
        return new RowGroupSkipping(new SkippingPlan(metadata, filter));
    }

    @Override
    public boolean test(RowGroupStats group) {
        return plan.mayMatch(
                new SkippingPlan.Group() {
                    @Override
                    public long rowCount() {
                        return group.rowCount();
                    }

                    @Override
                    public ColumnStats column(int index) {
                        StatsColumn column = plan.columns().get(index);
                        return group.column(column.path())
                                .map(leaf -> ColumnStats.of(leaf, column.field().type()))
                                .orElse(ColumnStats.UNKNOWN);
                    }

                    @Override
                    public boolean partitionMayEvaluateTo(Evaluator condition, boolean result) {
                        return true;
                    }
                });
    }
}
