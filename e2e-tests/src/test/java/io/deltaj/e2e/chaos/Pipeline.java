package io.deltaj.e2e.chaos;

import io.deltaj.e2e.harness.FlinkProcesses;
import io.deltaj.e2e.jobs.SqlJob;
import io.deltaj.testing.Await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Five jobs: two append to one table, one upserts another, and one sums up that one's changelog.
 * The fifth upserts a table on local disk, where Spark can write too.
 */
final class Pipeline {
    static final String WAREHOUSE = "s3://lake/chaos";

    private static final List<String> INSERTS =
            List.of(
                    "INSERT INTO events SELECT id FROM event_topic WHERE MOD(id, 2) = 0",
                    "INSERT INTO events SELECT id FROM event_topic WHERE MOD(id, 2) = 1",
                    "INSERT INTO accounts SELECT * FROM change_topic",
                    "INSERT INTO shared SELECT * FROM change_topic",
                    "INSERT INTO totals SELECT p, COUNT(*), SUM(v) FROM accounts /*+"
                            + " OPTIONS('scan.changes' = 'changelog') */ GROUP BY p");
    private static final Map<String, String> SETTINGS =
            Map.of(
                    "execution.checkpointing.interval", "3s",
                    "execution.checkpointing.min-pause", "2s",
                    "execution.checkpointing.externalized-checkpoint-retention",
                            "RETAIN_ON_CANCELLATION",
                    "table.exec.sink.require-on-conflict", "false",
                    "restart-strategy.type", "fixed-delay",
                    "restart-strategy.fixed-delay.attempts", "50",
                    "restart-strategy.fixed-delay.delay", "1s");

    private final FlinkProcesses flink;
    private final String kafka;
    private final Path shared;
    private List<String> jobs;
    private int parallelism = 2;

    Pipeline(FlinkProcesses flink, String kafka, Path shared) throws Exception {
        this.flink = flink;
        this.kafka = kafka;
        this.shared = shared;
        submit(List.of());
    }

    /** Waits until every job has completed two more checkpoints, and so has committed. */
    void awaitProgress() throws Exception {
        for (int round = 0; round < 2; round++) {
            List<Integer> before = new ArrayList<>();
            for (String job : jobs) {
                before.add(flink.checkpoints(job, "completed"));
            }
            for (int i = 0; i < jobs.size(); i++) {
                String job = jobs.get(i);
                int completed = before.get(i);
                Await.until(
                        "job " + i + " completes a checkpoint",
                        () ->
                                flink.state(job).equals("RUNNING")
                                        && flink.checkpoints(job, "completed") > completed);
            }
        }
    }

    void restartFromRetainedCheckpoints(Runnable whileDown) throws Exception {
        flink.killJobManager();
        whileDown.run();
        List<String> checkpoints = new ArrayList<>();
        for (String job : jobs) {
            try (Stream<Path> folders = Files.list(flink.checkpointFolder(job))) {
                checkpoints.add(
                        folders.filter(folder -> Files.exists(folder.resolve("_metadata")))
                                .max(
                                        Comparator.comparingLong(
                                                folder ->
                                                        Long.parseLong(
                                                                folder.getFileName()
                                                                        .toString()
                                                                        .substring(
                                                                                "chk-".length()))))
                                .orElseThrow()
                                .toUri()
                                .toString());
            }
        }
        rescale();
        submit(checkpoints);
    }

    void rescaleThroughSavepoints() throws Exception {
        List<String> savepoints = jobs.stream().map(flink::stop).toList();
        rescale();
        submit(savepoints);
    }

    private void rescale() {
        parallelism = parallelism % 3 + 1;
    }

    private void submit(List<String> state) throws Exception {
        String topic = "'properties.bootstrap.servers' = '" + kafka + "', 'value.format' = 'json'";
        List<String> statements =
                new ArrayList<>(
                        List.of(
                                "SET parallelism.default=" + parallelism,
                                "CREATE CATALOG lake WITH ('type' = 'deltaj', 'warehouse' = '"
                                        + WAREHOUSE
                                        + "')",
                                "USE CATALOG lake",
                                "CREATE TABLE IF NOT EXISTS events (id BIGINT)",
                                "CREATE TABLE IF NOT EXISTS accounts (k INT PRIMARY KEY NOT"
                                        + " ENFORCED, v BIGINT, p INT) PARTITIONED BY (p) WITH"
                                        + " ('delta.enableChangeDataFeed' = 'true')",
                                "CREATE TABLE IF NOT EXISTS totals (p INT PRIMARY KEY NOT ENFORCED,"
                                        + " n BIGINT, total BIGINT)",
                                "CREATE TEMPORARY TABLE shared (k INT PRIMARY KEY NOT ENFORCED, v BIGINT, p INT) WITH ('connector' = 'deltaj', 'delta.enableChangeDataFeed' = 'true', 'path' = '"
                                        + shared
                                        + "')",
                                "CREATE TEMPORARY TABLE event_topic (id BIGINT) WITH ('connector' ="
                                        + " 'kafka', 'topic' = 'events', 'scan.startup.mode' ="
                                        + " 'earliest-offset', "
                                        + topic
                                        + ")",
                                "CREATE TEMPORARY TABLE change_topic (k INT PRIMARY KEY NOT"
                                        + " ENFORCED, v BIGINT, p INT) WITH ('connector' ="
                                        + " 'upsert-kafka', 'topic' = 'changes', 'key.format' = 'json',"
                                        + " "
                                        + topic
                                        + ")"));
        for (int i = 0; i < INSERTS.size(); i++) {
            if (!state.isEmpty()) {
                statements.add("SET execution.state-recovery.path=" + state.get(i));
            }
            statements.add(INSERTS.get(i));
        }
        jobs = flink.submit(SqlJob.class, SETTINGS, statements.toArray(String[]::new));
    }
}
