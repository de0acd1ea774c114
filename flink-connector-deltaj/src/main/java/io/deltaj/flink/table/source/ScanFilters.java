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
 * @param decided by partition values alone; the plan no longer tests them, which lets LIMIT and
 *     COUNT(*) reach the scan
 * @param retained in the plan, since statistics only rule rows out
 */
record ScanFilters(List<Expression> decided, List<Expression> retained) {
    static final ScanFilters NONE = new ScanFilters(List.of(), List.of());

    ScanFilters withDecided(Expression condition) {
        return new ScanFilters(append(decided, condition), retained);
    }

    ScanFilters withRetained(Expression condition) {
        return new ScanFilters(decided, append(retained, condition));
    }

    @Nullable Expression all() {
        List<Expression> all = Stream.concat(decided.stream(), retained.stream()).toList();
        return all.isEmpty() ? null : Expressions.and(all);
    }

    /** Checks that the table is partitioned as the plan assumed. */
    void confirm(TableOptions options, Snapshot snapshot) {
        List<String> actual = snapshot.getMetadata().partitionColumns();
        for (Expression condition : decided) {
            if (!readsOnly(condition, actual)) {
                throw options.invalid(
                        "it is partitioned by %s, and not as the query's plan assumes. Correct PARTITIONED BY, or plan the query again."
                                .formatted(actual));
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
