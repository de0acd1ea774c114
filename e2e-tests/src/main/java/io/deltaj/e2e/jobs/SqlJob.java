package io.deltaj.e2e.jobs;

import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.table.api.TableEnvironment;

/**
 * Runs each argument, {@code SET key=value} or an SQL statement, and leaves the jobs that it
 * submits running.
 */
public final class SqlJob {
    private SqlJob() {}

    public static void main(String[] statements) {
        TableEnvironment tables = TableEnvironment.create(GlobalConfiguration.loadConfiguration());
        for (String statement : statements) {
            if (statement.startsWith("SET ")) {
                String[] setting = statement.substring("SET ".length()).split("=", 2);
                tables.getConfig().set(setting[0], setting[1]);
                continue;
            }
            tables.executeSql(statement)
                    .getJobClient()
                    .ifPresent(job -> System.out.println("Submitted " + job.getJobID()));
        }
        System.exit(0);
    }
}
