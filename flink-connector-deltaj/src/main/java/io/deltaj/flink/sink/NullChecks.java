package io.deltaj.flink.sink;

import io.deltaj.common.BadRowException;
import io.deltaj.common.BadRowException.Reason;
import io.deltaj.common.TableError;
import io.deltaj.flink.options.RuleOptions;
import io.deltaj.flink.options.TableOptions;
import io.deltaj.flink.sink.mode.SinkSpec;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.sink.constraint.Constraint;
import org.apache.flink.table.runtime.operators.sink.constraint.ConstraintEnforcer;
import org.apache.flink.table.runtime.operators.sink.constraint.ConstraintEnforcerExecutor;
import org.apache.flink.table.runtime.operators.sink.constraint.EnforcerException;
import org.jspecify.annotations.Nullable;

import java.lang.reflect.Field;
import java.util.Arrays;

/**
 * Changes the NOT NULL checks of Flink's constraint enforcer, and leaves its checks of lengths as
 * they are. The rows that reach the enforcer have the query's types, in which a null is safe.
 */
final class NullChecks {
    private NullChecks() {}

    /**
     * Removes the checks if the sink has a use for nulls. Otherwise makes their error name the
     * option that rejects rows, in place of Flink's, which drops them.
     */
    static void adapt(SinkSpec spec, ConstraintEnforcer enforcer) {
        TableOptions options = spec.options();
        boolean needsNulls = RuleOptions.needsEveryNull(options) || omitsRequiredColumn(spec);
        try {
            Field executor = ConstraintEnforcer.class.getDeclaredField("executor");
            executor.setAccessible(true);
            Constraint[] checks =
                    ((ConstraintEnforcerExecutor) executor.get(enforcer)).getConstraints();
            if (needsNulls) {
                remove(checks);
            } else {
                String table = options.table().toString();
                Arrays.setAll(
                        checks,
                        i -> isNullCheck(checks[i]) ? new Reworded(table, checks[i]) : checks[i]);
            }
        } catch (ReflectiveOperationException e) {
            if (needsNulls) {
                throw options.invalid(
                                "the sink must see every null, and this Flink's NOT NULL check cannot be turned off: %s",
                                e)
                        .remedy("Use a version of Flink that deltaj supports");
            }
        }
    }

    /** Flink fills a column that an INSERT leaves out with nulls, which the sink replaces. */
    private static boolean omitsRequiredColumn(SinkSpec spec) {
        return spec.rowType().getFields().stream()
                .anyMatch(
                        field ->
                                !field.getType().isNullable()
                                        && spec.omitted().contains(field.getName()));
    }

    private static void remove(Constraint[] checks) throws IllegalAccessException {
        for (int i = 0; i < checks.length; i++) {
            if (isNullCheck(checks[i])) {
                checks[i] = new Passing();
            }
            // The check of a row, an array or a map holds the checks of its parts.
            for (Field field : checks[i].getClass().getDeclaredFields()) {
                if (field.getType() == Constraint[][].class) {
                    field.setAccessible(true);
                    for (Constraint[] ofPart : (Constraint[][]) field.get(checks[i])) {
                        remove(ofPart);
                    }
                }
            }
        }
    }

    private static boolean isNullCheck(Constraint check) {
        return check.getClass().getSimpleName().equals("NotNullConstraint");
    }

    private record Passing() implements Constraint {
        @Override
        public RowData enforce(RowData row) {
            return row;
        }
    }

    private record Reworded(String table, Constraint check) implements Constraint {
        @Override
        public @Nullable RowData enforce(RowData row) {
            try {
                return check.enforce(row);
            } catch (EnforcerException e) {
                throw TableError.cannot(
                                "write to",
                                table,
                                "column `%s` is NOT NULL, and a row has null there",
                                e.getColumnName())
                        .as(BadRowException.of(table, Reason.NOT_NULL, e.getColumnName()))
                        .remedy(
                                "Filter such rows out, give them a value, or set 'sink.on-bad-row' = 'reject'");
            }
        }
    }
}
