package io.deltaj.e2e.sync;

import com.fasterxml.jackson.databind.JsonNode;

import io.deltaj.e2e.harness.DatabaseServer;
import io.deltaj.e2e.harness.FlinkProcesses;
import io.deltaj.e2e.harness.Spark;
import io.deltaj.e2e.jobs.SqlJob;
import io.deltaj.testing.Await;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** Debezium's connectors for one server, and the SQL job that mirrors their topics. */
final class Mirror implements AutoCloseable {
    private final Servers servers;
    private final DatabaseServer source;
    private final String name;
    private final Path warehouse;
    private final List<String> schemas = new ArrayList<>();
    private int marks;
    private int plannedRestarts;
    private String job;

    Mirror(Servers servers, DatabaseServer source, String name, Path folder) {
        this.servers = servers;
        this.source = source;
        this.name = name;
        this.warehouse = folder.resolve(name + "-lake");
    }

    /** Starts a connector for one schema, which gets a table that tells how far it has read. */
    void capture(String schema, Map<String, String> more) throws Exception {
        source.sql(
                "CREATE TABLE " + schema + ".marks (id int PRIMARY KEY)",
                "INSERT INTO " + schema + ".marks VALUES (0)");
        Map<String, String> settings = new HashMap<>(Recipe.connectorSettings());
        settings.put("table.include.list", schema + "\\..*");
        settings.putAll(more);
        servers.debezium().capture(name + "_" + schema, source, settings);
        schemas.add(schema);
    }

    /** Waits until Kafka has each connector's last mark. The first is part of the snapshot. */
    void awaitMarks() {
        for (String schema : schemas) {
            String topic = "%s_%s.%s.marks".formatted(name, schema, schema);
            await(
                    "Debezium has written to " + topic,
                    () -> {
                        servers.debezium().checkConnectors();
                        return servers.kafka().sizes(topic).values().stream().reduce(0L, Long::sum)
                                > marks;
                    });
        }
    }

    void start(int parallelism) throws Exception {
        submit(Map.of("parallelism.default", String.valueOf(parallelism)));
    }

    void rescale(int parallelism) throws Exception {
        String savepoint = flink().stop(job);
        submit(
                Map.of(
                        "parallelism.default",
                        String.valueOf(parallelism),
                        "execution.state-recovery.path",
                        savepoint));
    }

    private void submit(Map<String, String> more) throws Exception {
        Map<String, String> settings = new HashMap<>(more);
        settings.put("restart-strategy.type", "fixed-delay");
        settings.put("restart-strategy.fixed-delay.attempts", "1");
        settings.put("restart-strategy.fixed-delay.delay", "3s");
        plannedRestarts = 0;
        job =
                flink().submit(
                                SqlJob.class,
                                settings,
                                Recipe.statements(
                                        servers.kafka().address(), topics(), name, warehouse))
                        .get(0);
    }

    private String topics() {
        return name + "_.*";
    }

    void killTaskManager() throws Exception {
        plannedRestarts++;
        flink().killTaskManager();
        await("the job is restored", () -> flink().checkpoints(job, "restored") > 0);
    }

    void awaitCheckpoint() throws Exception {
        int before = flink().checkpoints(job, "completed");
        await("a checkpoint completes", () -> flink().checkpoints(job, "completed") > before);
    }

    /** Waits until all that the source has committed so far is committed to the tables. */
    void catchUp() throws Exception {
        marks++;
        schemas.forEach(
                schema -> source.sql("INSERT INTO %s.marks VALUES (%d)".formatted(schema, marks)));
        awaitMarks();
        await("a checkpoint has all records", () -> servers.kafka().isConsumed(topics(), name));
        // The next checkpoint may have begun before that one was committed.
        awaitCheckpoint();
        awaitCheckpoint();
    }

    /** Ends at once if the job has met an error that the test did not cause. */
    private void await(String what, Callable<Boolean> condition) {
        Await.until(
                what,
                () -> {
                    if (job != null) {
                        JsonNode errors =
                                flink().get("/jobs/" + job + "/exceptions")
                                        .at("/exceptionHistory/entries");
                        if (errors.size() > plannedRestarts) {
                            throw new IllegalStateException(errors.at("/0/stacktrace").asText());
                        }
                    }
                    return condition.call();
                });
    }

    Path folder(String schema, String table) {
        return warehouse.resolve(schema + ".db").resolve(table);
    }

    /** Returns Spark's name for the mirror of a table. */
    String table(String schema, String table) {
        return Spark.name(folder(schema, table));
    }

    private FlinkProcesses flink() {
        return servers.flink();
    }

    @Override
    public void close() throws Exception {
        if (job != null
                && flink().get("/jobs/" + job + "/status")
                        .path("status")
                        .asText()
                        .matches("RUNNING|RESTARTING")) {
            flink().cancel(job);
        }
    }
}
