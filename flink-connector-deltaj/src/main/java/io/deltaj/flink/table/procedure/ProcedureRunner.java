package io.deltaj.flink.table.procedure;

import io.deltaj.flink.maintenance.DeltaMaintenance;
import io.deltaj.flink.table.directory.Warehouse;
import io.deltaj.flink.table.directory.WarehouseTable;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.environment.LocalStreamEnvironment;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;
import org.apache.flink.util.function.FunctionWithException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Runs a procedure on the tables that its {@code table_name} stands for. */
record ProcedureRunner(Warehouse warehouse, String defaultDatabase, ReadableConfig session) {
    /** How each result type starts. */
    static final String NAMES = "database_name STRING, table_name STRING, ";

    /** How each result type ends. */
    static final String ERROR = ", error STRING";

    private static final Logger LOG = LoggerFactory.getLogger(ProcedureRunner.class);

    /** Every argument is declared optional, because Flink does not say which one is missing. */
    static <T> T required(@Nullable T value, String argument) {
        if (value == null) {
            throw new IllegalArgumentException(
                    "The argument " + argument + " is required. Give it, or check its spelling.");
        }
        return value;
    }

    /**
     * Returns a row for each table. A named table's failure is thrown; under a wildcard it goes
     * into that table's row, and the others go on.
     *
     * @param fields those of the action's result
     */
    Row[] forEach(
            @Nullable String tableName,
            String fields,
            FunctionWithException<DeltaMaintenance, Row, Exception> action)
            throws Exception {
        String pattern = required(tableName, "table_name");
        List<WarehouseTable> tables = resolve(pattern);
        boolean wildcard = Warehouse.isWildcard(pattern);
        Row[] rows = new Row[tables.size()];
        for (int i = 0; i < rows.length; i++) {
            WarehouseTable table = tables.get(i);
            LOG.info("Starting on table {}, {} of {}", table.qualifiedName(), i + 1, rows.length);
            Row result = ResultRows.blank(fields);
            Row error = new Row(1);
            try {
                result = action.apply(DeltaMaintenance.of(table.options()));
            } catch (Exception e) {
                if (!wildcard
                        || e instanceof InterruptedException
                        || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                LOG.warn("Failed on table {}", table.qualifiedName(), e);
                error.setField(0, Objects.requireNonNullElseGet(e.getMessage(), e::toString));
            }
            rows[i] =
                    ResultRows.named(
                            NAMES + fields + ERROR,
                            Row.join(Row.of(table.database(), table.name()), result, error));
        }
        return rows;
    }

    /**
     * Returns an environment that submits jobs to the session's cluster. In a plain Java client,
     * Flink gives procedures a local one, whatever {@code execution.target} says.
     */
    StreamExecutionEnvironment environment(ProcedureContext context) {
        StreamExecutionEnvironment environment = context.getExecutionEnvironment();
        String target = session.getOptional(DeploymentOptions.TARGET).orElse("");
        if (environment instanceof LocalStreamEnvironment
                && target.matches("(?i)remote|.+-session")) {
            environment.configure(new Configuration().set(DeploymentOptions.TARGET, target));
        }
        return environment;
    }

    /**
     * A name without a database means the catalog's default one. A procedure cannot see the
     * session's current database, so the name is refused if it fits another database too.
     */
    private List<WarehouseTable> resolve(String pattern) {
        if (pattern.replaceAll("`[^`]*`", "").contains(".")) {
            return warehouse.resolve(pattern);
        }
        String name = pattern.strip();
        Optional<WarehouseTable> other =
                warehouse.resolve("*." + name).stream()
                        .filter(table -> !table.database().equals(defaultDatabase))
                        .findFirst();
        List<WarehouseTable> tables;
        try {
            tables = warehouse.resolve('`' + defaultDatabase.replace("`", "``") + "`." + name);
        } catch (IllegalArgumentException missing) {
            throw other.isEmpty()
                    ? missing
                    : new IllegalArgumentException(
                            "%s Did you mean '%s'? A procedure cannot see the current database."
                                    .formatted(missing.getMessage(), other.get().qualifiedName()),
                            missing);
        }
        if (other.isPresent()) {
            throw new IllegalArgumentException(
                    "The databases %s and %s both have %s. Write table_name with its database, such as '%s.%s'."
                            .formatted(
                                    defaultDatabase,
                                    other.get().database(),
                                    name.equals("*") ? "tables" : "a table " + name,
                                    defaultDatabase,
                                    name));
        }
        return tables;
    }
}
