package io.deltaj.flink.table.catalog;

import java.util.List;
import java.util.stream.Stream;

/**
 * Recognises the calls of {@code Catalog.dropTable} that are meant to delete a table. Flink makes
 * the same call for REPLACE TABLE AS, so every Flink frame on the stack must be a known one.
 */
final class DropCaller {
    private static final String FLINK = "org.apache.flink.table.";
    private static final String ENVIRONMENT = FLINK + "api.internal.TableEnvironmentImpl.";

    /** The methods that run DROP TABLE, innermost first. */
    private static final List<String> STATEMENT =
            List.of(
                    FLINK + "operations.ddl.DropTableOperation.execute",
                    ENVIRONMENT + "executeInternal");

    private DropCaller() {}

    /** Whether the caller is DROP TABLE, {@code TableEnvironment.dropTable}, or user code. */
    static boolean isKnownDrop() {
        List<String> callers = StackWalker.getInstance().walk(DropCaller::flinkMethods);
        return callers.stream().allMatch((ENVIRONMENT + "dropTable")::equals)
                || callers.stream().takeWhile(m -> !takesUsersSql(m)).toList().equals(STATEMENT);
    }

    /** Leaves out the CatalogManager, which passes on every kind of call. */
    private static List<String> flinkMethods(Stream<StackWalker.StackFrame> frames) {
        return frames.takeWhile(frame -> !startsProcedure(frame))
                .map(frame -> frame.getClassName() + '.' + frame.getMethodName())
                .filter(method -> method.startsWith(FLINK))
                .filter(method -> !method.startsWith(FLINK + "catalog.CatalogManager."))
                .toList();
    }

    private static boolean takesUsersSql(String method) {
        return method.equals(ENVIRONMENT + "executeSql") || method.startsWith(FLINK + "gateway.");
    }

    /** A procedure is user code, whichever statement called it. */
    private static boolean startsProcedure(StackWalker.StackFrame frame) {
        return frame.getClassName().startsWith(FLINK)
                && frame.getClassName().endsWith("CallProcedureOperation");
    }
}
