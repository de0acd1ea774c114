package io.deltaj.flink.table.source;

import io.deltaj.flink.options.TableOptions;
import io.deltaj.log.Snapshot;
import io.deltaj.log.expr.Expression;
import io.deltaj.log.expr.Expressions;

import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.stream.Stream;

/**
 * The conditions by which a scan skips files.
 *
 * @param exact decided by partition values alone. They leave the plan, which lets LIMIT and
 *     COUNT(*) reach the scan
 * @param rechecked stay in the plan, because statistics can only rule rows out
 */
record ScanFilters(List<Expression> exact, List<Expression> rechecked) {
    static final ScanFilters NONE = new ScanFilters(List.of(), List.of());

    ScanFilters withExact(Expression condition) {
        return new ScanFilters(append(exact, condition), rechecked);
    }

    ScanFilters withRechecked(Expression condition) {
        return new ScanFilters(exact, append(rechecked, condition));
    }

    @Nullable Expression all() {
        List<Expression> all = Stream.concat(exact.stream(), rechecked.stream()).toList();
        return all.isEmpty() ? null : Expressions.and(all);
    }

    /** Checks that the table is partitioned as the plan assumed. */
    void checkPartitioning(TableOptions options, Snapshot snapshot) {
        List<String> actual = snapshot.getMetadata().partitionColumns();
        for (Expression condition : exact) {
            if (!readsOnly(condition, actual)) {
                throw options.invalid(
                                "it is partitioned by %s, and not as the query's plan assumes",
                                actual)
                        .remedy("Correct PARTITIONED BY, or plan the query again");
            }
        }
    }

    static boolean readsOnly(Expression condition, List<String> columns) {
        return Expressions.columns(condition).stream()
                .allMatch(
                        column ->
                                columns.stream().anyMatch(column.path().get(0)::equalsIgnoreCase));
    }

    private static List<Expression> append(List<Expression> conditions, Expression condition) {
        return Stream.concat(conditions.stream(), Stream.of(condition)).toList();
    }
}
