package io.deltaj.flink.table.catalog;

import org.apache.flink.annotation.Internal;

import java.util.Set;
import java.util.function.Predicate;

/**
 * Tells which statement calls the catalog, where Flink's interface does not and the difference
 * matters. It reads the call stack; should Flink's methods change, the answers become false. A
 * false answer leads to a refusal, and never deletes or repeats rows: see {@link KnownCallers}.
 */
@Internal
public final class RunningStatement {
    private static final StackWalker STACK =
            StackWalker.getInstance(Set.of(StackWalker.Option.RETAIN_CLASS_REFERENCE));

    private RunningStatement() {}

    /** DROP TABLE loads a table first, which must not fail for one that is damaged. */
    static boolean isDrop() {
        return calledBy(
                frame ->
                        frame.getClassName().equals("org.apache.flink.table.catalog.CatalogManager")
                                && frame.getMethodName().equals("dropTableInternal"));
    }

    /**
     * Unless atomicity is switched on, REPLACE TABLE AS drops the table and creates it again before
     * its job starts, even if the query reads that table.
     */
    public static boolean isReplace() {
        return isPreparing("ReplaceTableAsOperation");
    }

    /** Unless atomicity is switched on, CREATE TABLE AS creates the table and then inserts. */
    public static boolean isCreateAs() {
        return isPreparing("CreateTableASOperation");
    }

    private static boolean isPreparing(String operation) {
        return calledBy(
                frame ->
                        frame.getClassName().endsWith(".api.internal.TableEnvironmentImpl")
                                && frame.getDescriptor().contains('/' + operation + ';'));
    }

    /** Whether a source or sink is made again, for a plan that was compiled or optimized before. */
    public static boolean isRunningPlan() {
        return calledBy(
                frame ->
                        frame.getClassName().endsWith(".exec.spec.DynamicTableSourceSpec")
                                || frame.getClassName()
                                        .endsWith(".exec.spec.DynamicTableSinkSpec"));
    }

    /** Whether a query names the table, which therefore has to exist. */
    static boolean isReadingQuery() {
        return calledBy(frame -> frame.getClassName().endsWith(".catalog.DatabaseCalciteSchema"));
    }

    /** Whether a validated query is being turned into a logical plan. */
    static boolean isConvertingQuery() {
        return calledBy(frame -> frame.getClassName().endsWith(".sql2rel.SqlToRelConverter"));
    }

    private static boolean calledBy(Predicate<StackWalker.StackFrame> caller) {
        return STACK.walk(frames -> frames.anyMatch(caller));
    }
}
