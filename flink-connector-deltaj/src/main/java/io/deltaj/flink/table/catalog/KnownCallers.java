package io.deltaj.flink.table.catalog;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.exceptions.CatalogException;

import java.util.List;
import java.util.stream.Stream;

/**
 * Recognises the calls of a catalog that are a whole statement. Flink makes the same calls as steps
 * of CREATE TABLE AS and REPLACE TABLE AS, so every Flink frame on the stack must be a known one.
 */
@Internal
public final class KnownCallers {
    private static final String FLINK = "org.apache.flink.table.";
    private static final String ENVIRONMENT = FLINK + "api.internal.TableEnvironmentImpl.";

    private KnownCallers() {}

    /** Whether the caller is DROP TABLE, {@code TableEnvironment.dropTable}, or user code. */
    static boolean isDrop() {
        return isOnly("DropTableOperation", "dropTable");
    }

    /**
     * Refuses to pass over an existing table for a caller that may go on to insert into it.
     *
     * @param table the table's name in the message
     */
    public static void requireCreateWithoutQuery(Object table) {
        if (!isOnly("CreateTableOperation", "createTable")) {
            throw unknownCreate(table);
        }
    }

    static CatalogException unknownCreate(Object table) {
        return new CatalogException(
                ("Table %s was left as it is: Flink runs this statement in a way that deltaj does"
                                + " not know, and might add a query's rows to the table's. Look for"
                                + " the table with SHOW TABLES, and write with INSERT INTO or INSERT"
                                + " OVERWRITE.")
                        .formatted(table));
    }

    /** Whether Flink runs nothing but this DDL operation, or this method of TableEnvironment. */
    private static boolean isOnly(String operation, String method) {
        List<String> callers = StackWalker.getInstance().walk(KnownCallers::flinkMethods);
        List<String> statement =
                List.of(
                        FLINK + "operations.ddl." + operation + ".execute",
                        ENVIRONMENT + "executeInternal");
        return callers.stream().allMatch((ENVIRONMENT + method)::equals)
                || callers.stream().takeWhile(m -> !takesUsersSql(m)).toList().equals(statement);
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
