package io.deltaj.e2e.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import io.deltaj.e2e.harness.DeltaRs;
import io.deltaj.e2e.harness.Deployment;
import io.deltaj.e2e.harness.FlakyProxy;
import io.deltaj.e2e.harness.FlinkProcesses;
import io.deltaj.e2e.harness.Kafka;
import io.deltaj.e2e.harness.Minio;
import io.deltaj.e2e.harness.Spark;
import io.deltaj.log.DeltaLog;
import io.deltaj.storage.FileStatus;
import io.deltaj.storage.Location;
import io.deltaj.storage.Storage;
import io.deltaj.testing.Await;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Kafka to MinIO on real processes, under one fault after another. It meets each kind once, and
 * goes on for {@code -Ddeltaj.chaos.minutes}.
 */
class ChaosIT {
    private enum Fault {
        TASK_MANAGER_KILLED,
        JOB_MANAGER_KILLED,
        RESCALED,
        STORE_STORM
    }

    private static final List<Fault> FAULTS =
            List.of(
                    Fault.STORE_STORM,
                    Fault.TASK_MANAGER_KILLED,
                    Fault.JOB_MANAGER_KILLED,
                    Fault.RESCALED,
                    Fault.STORE_STORM,
                    Fault.TASK_MANAGER_KILLED,
                    Fault.STORE_STORM);
    private static final double CALM = 0.005;
    private static final double STORM = 0.15;

    @TempDir Path folder;

    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void everyRecordArrivesExactlyOnce() throws Exception {
        try (Minio minio = new Minio(folder);
                FlakyProxy proxy = new FlakyProxy(minio.port());
                Kafka kafka = new Kafka(folder, "events", "changes");
                FlinkProcesses flink = startFlink(proxy)) {
            Traffic traffic = new Traffic(kafka.producer());
            Path shared = folder.resolve("shared");
            Pipeline pipeline = new Pipeline(flink, kafka.address(), shared);
            pipeline.awaitProgress();
            SparkBeside spark = new SparkBeside(shared);
            Instant start = Instant.now();
            Instant end = start.plus(Duration.ofMinutes(Long.getLong("deltaj.chaos.minutes", 0)));
            Map<Fault, Integer> faults = new EnumMap<>(Fault.class);
            proxy.faultRate = CALM;
            try (spark) {
                for (int i = 0;
                        faults.size() < Fault.values().length || Instant.now().isBefore(end);
                        i++) {
                    Fault fault = FAULTS.get(i % FAULTS.size());
                    System.out.println(Instant.now() + " " + fault);
                    inject(fault, flink, pipeline, proxy, spark);
                    faults.merge(fault, 1, Integer::sum);
                    pipeline.awaitProgress();
                }
            }
            proxy.faultRate = 0;
            long records = traffic.stop();
            Duration duration = Duration.between(start, Instant.now());

            String tables = Pipeline.WAREHOUSE + "/default.db/";
            Map<String, String> direct = Minio.options(minio.port());
            awaitRest(
                    pipeline,
                    () ->
                            List.of(
                                    versions(tables, direct),
                                    DeltaLog.forTable(shared.toString()).update().getVersion()));
            assertThat(
                            DeltaRs.rows(
                                    tables + "events",
                                    minio.environment(),
                                    "SELECT count(*), count(DISTINCT id) FILTER (WHERE id >= 0 AND id < %d) FROM t"
                                            .formatted(records)))
                    .containsExactly("[%d,%d]".formatted(records, records));
            // Spark is the judge of deletion vectors. Without Hadoop's S3 it reads a copy.
            download(Storage.of(direct), Location.parse(tables), folder.resolve("copy"));
            String accounts = Spark.name(folder.resolve("copy/accounts"));
            assertThat(Spark.rows("SELECT k, v, p FROM %s", accounts))
                    .isEqualTo(traffic.accounts());
            assertThat(Spark.rows("SELECT * FROM %s", Spark.name(folder.resolve("copy/totals"))))
                    .isEqualTo(traffic.totals());
            long compactions =
                    Spark.sql("DESCRIBE HISTORY %s", accounts).stream()
                            .filter(commit -> commit.get(4).equals("OPTIMIZE"))
                            .count();
            assertThat(List.of((int) compactions, proxy.dropped.get(), proxy.delayed.get()))
                    .allMatch(count -> count > 0);
            String besideSpark = spark.check(traffic);
            System.out.printf(
                    "%d s, %d records a topic, faults %s, %s replies dropped and %s delayed,"
                            + " versions %s, %d compactions. %s%n",
                    duration.toSeconds(),
                    records,
                    faults,
                    proxy.dropped,
                    proxy.delayed,
                    versions(tables, direct),
                    compactions,
                    besideSpark);
        }
    }

    private static void inject(
            Fault fault,
            FlinkProcesses flink,
            Pipeline pipeline,
            FlakyProxy proxy,
            SparkBeside spark)
            throws Exception {
        switch (fault) {
            case TASK_MANAGER_KILLED -> flink.killTaskManager();
            case JOB_MANAGER_KILLED ->
                    pipeline.restartFromRetainedCheckpoints(spark::awaitOneOfEach);
            case RESCALED -> pipeline.rescaleThroughSavepoints();
            case STORE_STORM -> {
                int before = proxy.dropped.get();
                proxy.faultRate = STORM;
                Await.until("replies are dropped", () -> proxy.dropped.get() > before + 20);
                proxy.faultRate = CALM;
            }
        }
    }

    /** The jobs have caught up when checkpoints go by and no table changes. */
    private static void awaitRest(Pipeline pipeline, Supplier<Object> versions) throws Exception {
        Object before;
        do {
            before = versions.get();
            pipeline.awaitProgress();
            pipeline.awaitProgress();
        } while (!versions.get().equals(before));
    }

    private static List<Long> versions(String tables, Map<String, String> options) {
        return List.of("events", "accounts", "totals").stream()
                .map(name -> DeltaLog.open(tables + name, options).update().getVersion())
                .toList();
    }

    /** The credentials stand in Flink's configuration alone. */
    private FlinkProcesses startFlink(FlakyProxy proxy) throws Exception {
        Map<String, String> configuration = new HashMap<>(Minio.options(proxy.port()));
        configuration.put("taskmanager.numberOfTaskSlots", "15");
        configuration.put("execution.checkpointing.num-retained", "2");
        return new FlinkProcesses(
                folder, Deployment.chosen(), configuration, Path.of("target/jars/kafka"));
    }

    private static void download(Storage storage, Location from, Path to) throws IOException {
        Files.createDirectories(to);
        for (FileStatus child : storage.list(from, "").toList()) {
            if (child.isDirectory()) {
                download(storage, child.location(), to.resolve(child.name()));
            } else {
                Files.write(to.resolve(child.name()), storage.readAll(child.location()));
            }
        }
    }
}
