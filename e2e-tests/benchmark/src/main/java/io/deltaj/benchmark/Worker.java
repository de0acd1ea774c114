package io.deltaj.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.OperatingSystemMXBean;

import io.deltaj.benchmark.connector.ChecksumSink;
import io.deltaj.benchmark.connector.EventSource;

import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.table.api.TableEnvironment;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * One system's JVM, with a cluster that stays warm. Each line of input is a runtime mode and SQL
 * statements, between tabs. The last statement is an INSERT, timed from its planning to the end of
 * its job. The answer is wall time, the process's CPU time and the checksum.
 */
public final class Worker {
    private static final int PARALLELISM = 2;
    private static final String LOOPBACK = "127.0.0.1";

    private Worker() {}

    public static void main(String[] args) throws Exception {
        PrintStream answers = System.out;
        System.setOut(System.err);
        Configuration resources =
                Configuration.fromMap(
                        Map.of(
                                "rest.bind-address", LOOPBACK,
                                "rest.bind-port", "0",
                                "heartbeat.timeout", "10min",
                                "taskmanager.memory.managed.size", "512m",
                                "taskmanager.memory.network.min", "128m",
                                "taskmanager.memory.network.max", "128m"));
        try (MiniCluster cluster =
                new MiniCluster(
                        new MiniClusterConfiguration.Builder()
                                .setConfiguration(resources)
                                .setCommonBindAddress(LOOPBACK)
                                .setNumSlotsPerTaskManager(PARALLELISM)
                                .build())) {
            cluster.start();
            BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            for (String line = requests.readLine(); line != null; line = requests.readLine()) {
                List<String> parts = List.of(line.split("\t"));
                answers.println(run(cluster, parts.get(0), parts.subList(1, parts.size())));
            }
        } catch (Exception e) {
            System.getLogger("worker").log(System.Logger.Level.ERROR, "A statement failed", e);
            System.exit(1);
        }
        System.exit(0);
    }

    private static String run(MiniCluster cluster, String mode, List<String> statements)
            throws Exception {
        TableEnvironment tables = TableEnvironment.create(settings(cluster, mode));
        statements.subList(0, statements.size() - 1).forEach(tables::executeSql);
        OperatingSystemMXBean os =
                (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        long cpu = os.getProcessCpuTime();
        long wall = System.nanoTime();

        JobID job =
                tables.executeSql(statements.get(statements.size() - 1))
                        .getJobClient()
                        .orElseThrow()
                        .getJobID();
        CompletableFuture<JobResult> result = cluster.requestJobResult(job);
        while (!result.isDone()) {
            if (EventSource.WAITING_READERS.tryAcquire(PARALLELISM, 5, TimeUnit.MILLISECONDS)) {
                // Flink refuses a checkpoint while a task is still starting.
                while (!result.isDone()
                        && cluster.triggerCheckpoint(job)
                                .handle((path, refusal) -> refusal != null)
                                .get()) {
                    Thread.sleep(5);
                }
            }
        }
        result.get().toJobExecutionResult(Worker.class.getClassLoader());
        return (System.nanoTime() - wall)
                + " "
                + (os.getProcessCpuTime() - cpu)
                + " "
                + ChecksumSink.take();
    }

    private static Configuration settings(MiniCluster cluster, String mode) throws Exception {
        Configuration settings =
                Configuration.fromMap(
                        Map.of(
                                "execution.target", "remote",
                                "rest.address", LOOPBACK,
                                "rest.port",
                                        String.valueOf(cluster.getRestAddress().get().getPort()),
                                "execution.runtime-mode", mode,
                                "parallelism.default", String.valueOf(PARALLELISM),
                                "pipeline.object-reuse", "true",
                                "restart-strategy.type", "none",
                                "table.exec.sink.upsert-materialize", "none",
                                "table.exec.iceberg.infer-source-parallelism", "false",
                                "execution.batch.adaptive.auto-parallelism.enabled", "false"));
        if (mode.equals("streaming")) {
            // Checkpoints come when the source asks for one, and at the end of input.
            settings.setString("execution.checkpointing.interval", "24h");
            settings.setString("execution.checkpointing.min-pause", "0ms");
        }
        return settings;
    }
}
