package io.deltaj.e2e.jobs;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.table.api.TableEnvironment;

/**
 * Runs each argument, and prints the rows of queries. Besides SQL it takes {@code SET key=value},
 * and {@code MODE batch}, which starts a new session.
 */
public final class SqlJob {
    private SqlJob() {}

    public static void main(String[] statements) {
        TableEnvironment tables = TableEnvironment.create(GlobalConfiguration.loadConfiguration());
        for (String statement : statements) {
            if (statement.startsWith("SET ")) {
                String[] setting = statement.substring("SET ".length()).split("=", 2);
                tables.getConfig().set(setting[0], setting[1]);
            } else if (statement.equals("MODE batch")) {
                tables =
                        TableEnvironment.create(
                                GlobalConfiguration.loadConfiguration()
                                        .set(
                                                ExecutionOptions.RUNTIME_MODE,
                                                RuntimeExecutionMode.BATCH));
            } else if (statement.startsWith("SELECT ")) {
                tables.executeSql(statement)
                        .collect()
                        .forEachRemaining(row -> System.out.println("Row " + row));
            } else {
                tables.executeSql(statement);
            }
        }
    }
}
